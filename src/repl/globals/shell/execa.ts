// Importing the one name through this file lets the bundler leave out the rest of the package.
export { execa } from 'execa';
