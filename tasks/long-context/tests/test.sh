#!/bin/sh
exec "$OURO_NODE" "$TESTS_DIR/grade.mjs"
