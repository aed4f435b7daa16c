# A flat, unsigned apt repository.
ln "$DEBIAN"/debs/*.deb .
sum() { sha256sum "$1" | cut -d' ' -f1; }
for deb in *.deb; do
	dpkg-deb --field "$deb"
	printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' "$deb" "$(stat -c %s "$deb")" "$(sum "$deb")"
done >Packages
printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru)" "$(sum Packages)" "$(stat -c %s Packages)" >Release
