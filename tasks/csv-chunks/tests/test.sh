#!/bin/sh
# Passes are counted, since code that exits early could give any exit code.
mkdir -p test && cp "$TESTS_DIR/hidden.test.js" test/
"$OURO_NODE" --test-reporter=tap test/hidden.test.js | tee "$LOGS_DIR/verifier/tests.tap"
grep -qx "# pass $(grep -c '^test(' "$TESTS_DIR/hidden.test.js")" "$LOGS_DIR/verifier/tests.tap"
