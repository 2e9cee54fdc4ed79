// Stands in for Ink's optional developer tools in the bundle.
export default {};
