// Which of the near model's levels an instance is drawn with: see near_meshes.py.

#include <NearConstants>
#include <NearLevel>
#include <NearModel>

@group(1) @binding(8) var<uniform> model: NearModel;
@group(1) @binding(9) var<uniform> levels: array<NearLevel, MAX_LEVELS>;

// 0 is the model itself, and 1.5 is half way through the cross-fade from level 1 to level 2.
fn level_at(size: f32) -> f32 {
    var level = 0.0;
    for (var index = 1u; index < MAX_LEVELS; index++) {
        let oversize = size / max(levels[index].size, 1e-20);
#if CASTER
        level += f32(oversize <= 1.0 && index < model.levels);
#else
        level += saturate((LEVEL_FADE_END - oversize) / (LEVEL_FADE_END - 1.0)) * f32(index < model.levels);
#endif
    }
    return level;
}

// The sort goes by stage first. Level n alone is stage 2n, and the cross-fades lie between.
fn stage_of(level: f32) -> u32 {
    return u32(floor(level) + ceil(level));
}

// A mesh has no use for baked views, so its card holds the level there.
fn level_of(card: Card) -> f32 {
    return bitcast<f32>(card.views.x);
}
