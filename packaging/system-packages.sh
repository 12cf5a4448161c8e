#!/bin/sh
# Installs the Debian or Ubuntu packages that are missing for: venv, run, test, bench or app.
# Elsewhere it does nothing.
set -eu
command -v dpkg-query >/dev/null || exit 0

qt="libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 fonts-dejavu-core libxkbcommon-x11-0 libxcb-cursor0
    libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0 libxcb-xkb1"
optional=""
case "$1" in
    venv) needed="python3-venv" ;;
    run) needed="$qt" ;;
    test) needed="$qt" optional="dcmtk dicom3tools orthanc orthanc-dicomweb poppler-utils" ;;
    app) needed="$qt binutils xvfb xauth xdotool" ;;
    bench) needed="$qt xvfb xauth libgl1-mesa-dri" ;;
esac

absent() {
    for name in "$@"; do
        # Newer releases add t64 to some names.
        dpkg-query -W -f '${Status}\n' "$name" "${name}t64" 2>/dev/null | grep -q "ok installed" || printf ' %s' "$name"
    done
}
missing=$(absent $needed $optional)
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ]; then
    root=""
elif sudo -n true 2>/dev/null; then
    root="sudo"
else
    echo "Some system packages are missing. This installs them:" >&2
    echo "  sudo apt-get update && sudo apt-get install --no-install-recommends$missing" >&2
    # The tests that need only the optional ones are skipped.
    [ -z "$(absent $needed)" ]
    exit
fi
$root apt-get update -qq
$root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
case "$missing " in
    # The package starts a server for the whole machine. The tests start their own.
    *" orthanc "*) $root systemctl disable --now orthanc 2>/dev/null || true ;;
esac
