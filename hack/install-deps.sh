#!/bin/sh
# Installs the named Debian packages, by default those that building a bundle
# needs, if they are missing. Without apt or root it does nothing: Slipway's
# preflight then says what to install.
set -eu

command -v apt-get >/dev/null && [ "$(id -u)" = 0 ] || exit 0
[ $# -gt 0 ] || set -- mmdebstrap debian-archive-keyring ca-certificates

wanted=
for package in "$@"; do
	dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || wanted="$wanted $package"
done
# The nodes' Debian release is signed with keys that an old keyring lacks.
if [ -z "$(find /usr/share/keyrings -name 'debian-archive-trixie-*' 2>/dev/null)" ]; then
	wanted="$wanted debian-archive-keyring"
fi
[ -n "$wanted" ] || exit 0

echo "Installing:$wanted" >&2
# One broken third-party source must not keep the others from being used.
apt-get update -qq || true
# shellcheck disable=SC2086 # The list is meant to be split.
DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $wanted
