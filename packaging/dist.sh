#!/bin/sh
# Usage: dist.sh NATIVE OUTPUT
# Writes a static archive and a Debian package for each architecture into OUTPUT. NATIVE is a zarrfs that runs here.
set -eu
native=$1 output=$2
version=$("$native" --version | cut -d ' ' -f 3)
umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$output"

# stage PREFIX lays out the binary and its documents.
stage() {
    packaging/install.sh "$native" "$work/zarrfs" "$1"
    mkdir -p "$1/share/doc/zarrfs"
    cp -r README.md CHANGELOG.md LICENSE docs examples "$1/share/doc/zarrfs"
}

for architecture in ${ARCHITECTURES:-amd64 arm64}; do
    CGO_ENABLED=0 GOOS=linux GOARCH=$architecture "${GO:-go}" build -trimpath -ldflags '-s -w' -o "$work/zarrfs" ./cmd/zarrfs

    name=zarrfs-$version-linux-$architecture
    stage "$work/$name"
    tar -C "$work" --owner 0 --group 0 --sort name -czf "$output/$name.tar.gz" "$name"

    root=$work/deb-$architecture
    stage "$root/usr"
    mv "$root/usr/share/doc/zarrfs/LICENSE" "$root/usr/share/doc/zarrfs/copyright"
    mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
    gzip -9n "$root"/usr/share/man/man1/*
    size=$(du -sk "$root" | cut -f 1)
    mkdir "$root/DEBIAN"
    sed "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@SIZE@/$size/" packaging/control > "$root/DEBIAN/control"
    dpkg-deb --root-owner-group --build "$root" "$output/zarrfs_${version}_$architecture.deb"
done

cd "$output"
sha256sum zarrfs* > SHA256SUMS
