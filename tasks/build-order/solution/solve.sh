#!/bin/sh
cp -R "$SOLUTION_DIR/src" .
