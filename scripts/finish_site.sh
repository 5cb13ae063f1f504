#!/usr/bin/env bash
# Adds the Korean catalogue to the site, splits its first module if KEYHEAT_SPLIT is set, writes the file list for the
# service worker, and appends a checksum to offline.js so that browsers detect a new release.
set -euo pipefail
awk 1 core/messages/locales/ko/*.ftl > "$TRUNK_STAGING_DIR/ko.ftl"
[ -z "${KEYHEAT_SPLIT:-}" ] || node scripts/split_module.js "$TRUNK_STAGING_DIR"
cd "$TRUNK_STAGING_DIR"
files=$(find . -type f ! -name files.txt | sort)
# The source parsers are downloaded only when source code arrives.
echo "$files" | grep -v keyheat-parsers > files.txt
echo "// release $(echo "$files" | xargs cat | cksum)" >> offline.js
