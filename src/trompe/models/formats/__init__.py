"""Every format but glTF. OBJ, PLY and STL are parsed here; FBX and DAE go through Assimp."""
