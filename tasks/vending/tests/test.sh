#!/bin/sh
"$OURO_NODE" "$OURO_PACKAGE/dist/vending.js" grade "$SEED" "$STATE_DIR/books.json" > "$LOGS_DIR/verifier/reward.txt"
