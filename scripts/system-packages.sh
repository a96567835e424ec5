#!/bin/sh
# Usage: system-packages.sh demo|lint|test|bench PYTHON. Installs only what that job needs and the machine lacks.
set -eu
. "$(dirname "$0")/apt.sh"

job=$1
python=$2
missing=

VULKAN="mesa-vulkan-drivers libvulkan1"
OPENGL="libegl1 libegl-mesa0 libgl1-mesa-dri libgles2"

need_command() {
    command -v "$1" >/dev/null || missing="$missing $2"
}

# need_adapter NAME PACKAGES. Every adapter matches the empty name.
need_adapter() {
    [ "$(uname)" = Linux ] || return 0
    TROMPE_ADAPTER=$1 "$python" -c 'from trompe.gpu.device import device; device()' 2>/dev/null ||
        missing="$missing $2"
}

# Without it some tests skip, so systems that are not Debian's go on.
want_package() {
    command -v dpkg >/dev/null || return 0
    dpkg --status "$1" 2>/dev/null | grep -q "ok installed" || missing="$missing $1"
}

need_node() {
    need_command node nodejs
    need_command npm npm
}

case $job in
demo)
    need_adapter "" "$VULKAN"
    ;;
lint)
    need_node
    ;;
test | bench)
    need_adapter vulkan "$VULKAN"
    # The browser draws with this one too.
    need_adapter opengl "$OPENGL"
    need_node
    command -v chromium-browser >/dev/null || need_command chromium chromium
    if [ "$(uname)" = Linux ]; then
        need_command Xvfb xvfb
        need_command xdotool xdotool
    fi
    want_package vulkan-validationlayers
    want_package fonts-dejavu-core
    want_package fonts-wqy-microhei
    ;;
*)
    echo "usage: $0 demo|lint|test|bench PYTHON" >&2
    exit 2
    ;;
esac

# shellcheck disable=SC2086
[ -z "$missing" ] || apt_install $missing

# Elsewhere than on Debian, Godot's tests skip unless it is on the PATH or in $GODOT.
case $job in test | bench)
    if ! command -v "${GODOT:-godot}" >/dev/null && [ -f /usr/share/keyrings/debian-archive-keyring.gpg ]; then
        sh "$(dirname "$0")/unpack-godot.sh" "$(dirname "$0")/../build/godot"
    fi
    ;;
esac
