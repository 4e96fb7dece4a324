#!/bin/sh
# Usage: install.sh NATIVE BINARY PREFIX
# Installs BINARY under PREFIX, with the manual pages and completions that NATIVE, a zarrfs that runs here, writes.
set -eu
native=$1 binary=$2 prefix=$3
share=$prefix/share
umask 022

mkdir -p "$prefix/bin" "$share/man/man1" "$share/bash-completion/completions" "$share/zsh/site-functions" \
    "$share/fish/vendor_completions.d"
install -m 755 "$binary" "$prefix/bin/zarrfs"
"$native" man "$share/man/man1"
"$native" completion bash > "$share/bash-completion/completions/zarrfs"
"$native" completion zsh > "$share/zsh/site-functions/_zarrfs"
"$native" completion fish > "$share/fish/vendor_completions.d/zarrfs.fish"
