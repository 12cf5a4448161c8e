#!/bin/sh
# Adds this folder's mammoview to the current user's menu, file associations and PATH. With --remove, takes it out.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
share=${XDG_DATA_HOME:-$HOME/.local/share}
link=$HOME/.local/bin/mammoview
entry=$share/applications/mammoview.desktop
icon=$share/icons/hicolor/scalable/apps/mammoview.svg
types=$share/mime/packages/mammoview.xml

if [ -e "$link" ] && [ ! -L "$link" ]; then
    echo "$link is another installation of mammoview. Remove that first." >&2
    exit 1
fi
if [ "${1:-}" = --remove ]; then
    rm -f "$link" "$entry" "$icon" "$types"
else
    install -D -m 644 "$here/icon.svg" "$icon"
    install -D -m 644 "$here/mammoview.xml" "$types"
    mkdir -p "${link%/*}" "${entry%/*}"
    ln -sf "$here/mammoview" "$link"
    # A desktop session's PATH may lack ~/.local/bin.
    { grep -v '^Exec=' "$here/mammoview.desktop"; printf 'Exec="%s" %%F\n' "$link"; } >"$entry"
fi
if command -v update-mime-database >/dev/null; then update-mime-database "$share/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "$share/applications"; fi
