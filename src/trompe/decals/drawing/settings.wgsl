// What all decals share in a frame: see painter.py.

#include <DecalSettings>

@group(0) @binding(10) var<uniform> decal_settings: DecalSettings;
