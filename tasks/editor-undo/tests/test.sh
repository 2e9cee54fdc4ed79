#!/bin/sh
# Passes are counted, since code that exits early also makes the runner exit 0.
mkdir -p test && cp "$TESTS_DIR/hidden.test.js" test/
"$OURO_NODE" --test --test-reporter=tap --test-timeout=120000 test/hidden.test.js | tee "$LOGS_DIR/verifier/tests.tap"
grep -qx "# pass $(grep -c '^test(' "$TESTS_DIR/hidden.test.js")" "$LOGS_DIR/verifier/tests.tap"
