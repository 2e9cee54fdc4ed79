#!/bin/sh
exec "$OURO_NODE" "$SOLUTION_DIR/solve.mjs"
