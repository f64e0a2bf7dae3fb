# Usage: ROOT LIST PROGRAM...
# Runs compiled tests while the files in LIST are blank. Meanwhile their text is only in this shell's memory.
root=$1 list=$2
shift 2
# Maven may start several at once. The first keeps the text.
mkdir "$TMPDIR/greenproof-withholding" 2>/dev/null || exec "$@"
saved=$(tar -C "$root" -cf - -T "$list" | base64)
while IFS= read -r path; do : >"$root/$path"; done <"$list"
"$@"
code=$?
printf '%s\n' "$saved" | base64 --decode | tar -C "$root" -xof -
rmdir "$TMPDIR/greenproof-withholding"
exit $code
