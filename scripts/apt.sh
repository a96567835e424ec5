# Sourced by the other scripts.

# apt_install PACKAGE...: install Debian packages, or say which to install and fail.
apt_install() {
    if ! command -v apt-get >/dev/null; then
        echo "Install your system's equivalents of these Debian packages, then try again: $*" >&2
        return 1
    fi
    as_root=
    if [ "$(id -u)" != 0 ]; then
        if ! command -v sudo >/dev/null; then
            echo "Run this as root, then try again: apt-get install $*" >&2
            return 1
        fi
        as_root=sudo
    fi
    echo "Installing $*"
    # One unreachable repository fails the update, yet the packages may well be in another.
    $as_root apt-get update -qq || true
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null || {
        echo "That failed. Run this as root, then try again: apt-get install $*" >&2
        return 1
    }
}
