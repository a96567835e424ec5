#!/bin/sh
# Usage: unpack-godot.sh FOLDER. Makes FOLDER/godot, unless it is there.
#
# Debian stable's Godot is too old for the add-on. This takes the one in testing, with the libraries that it
# needs, and only unpacks them. It changes nothing outside FOLDER, and needs no root.
set -eu

[ ! -x "$1/godot" ] || exit 0
mkdir -p "$1"
folder=$(cd "$1" && pwd)
downloads=$folder/downloads
system=$folder/system

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep '/debian/*$' | head -n 1)
keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# An apt with no packages installed, so that it fetches every dependency.
private_apt() {
    apt-get -qq --yes --no-install-recommends \
        -o Dir::State="$downloads" -o Dir::State::status=/dev/null -o Dir::Cache="$downloads" \
        -o Dir::Etc::sourcelist="$downloads/testing.list" -o Dir::Etc::sourceparts=- \
        -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true "$@"
}

echo "Unpacking Godot into $folder"
mkdir -p "$downloads/lists/partial" "$downloads/archives/partial"
echo "deb [signed-by=$keyring] ${mirror:?apt has no Debian mirror: put Godot 4.6 on the PATH} testing main" >"$downloads/testing.list"
private_apt update
private_apt install --download-only godot libvulkan1 mesa-vulkan-drivers libgl1 libglx-mesa0 libgl1-mesa-dri
for archive in "$downloads"/archives/*.deb; do
    dpkg-deb --extract "$archive" "$system"
done
rm -r "$downloads"

# It starts through its own loader, so that it gets its own C library. Its settings and caches stay here too.
cat >"$folder/godot.part" <<'END'
#!/bin/sh
here=$(dirname "$(readlink -f "$0")")
libraries=$(echo "$here"/system/usr/lib/*-linux-gnu)
VK_DRIVER_FILES=$(echo "$here"/system/usr/share/vulkan/icd.d/lvp_icd*.json)
export VK_DRIVER_FILES LIBGL_DRIVERS_PATH="$libraries/dri"
export XDG_CONFIG_HOME="$here/user" XDG_DATA_HOME="$here/user" XDG_CACHE_HOME="$here/user"
exec "$libraries"/ld-linux-*.so.? --library-path "$libraries:$libraries/pulseaudio" "$here/system/usr/bin/godot" "$@"
END
chmod +x "$folder/godot.part"
mv "$folder/godot.part" "$folder/godot"
