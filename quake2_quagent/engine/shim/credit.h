/* Who hurt whom. The game keeps that private, but it traces the way to whoever it hurts. */

static void credit(int victim, int attacker) {
    if (!victim || !attacker) return;
    slots[victim].attacker = attacker;
    /* The game shows no frags for a dead bot whom run_game_frame hides from it. */
    if (slots[attacker].life) edict(attacker)->in_use = 1;
}

static int hits_at_once(int weapon) {
    return weapon == SHOTGUN || weapon == SUPER_SHOTGUN || weapon == MACHINEGUN ||
           weapon == CHAINGUN || weapon == RAILGUN;
}

/* A shot skips the shooter or his projectile. A slug then goes on from each body that it has
   pierced, and skips that. A launcher's own trace only warns monsters. */
static void note_shot(const Edict *skipped, const float *start, const Trace *found) {
    static Trace before;
    static int shooter;
    if (skipped != before.hit || memcmp(start, before.end, sizeof(vec3))) {
        if (!slot_of(skipped)) shooter = slot_of(skipped->owner);
        else shooter = hits_at_once(weapon_of(skipped)) ? slot_of(skipped) : 0;
    }
    before = *found;
    if (found->fraction < 1) credit(slot_of(found->hit), shooter);
}

/* An explosion hurts a player if the way is free to his origin, or to a corner beside it. */
static void note_splash(const Edict *projectile, const float *end) {
    for (int n = 1; n <= slot_count; n++) {
        const float *at = edict(n)->origin;
        if (end[2] == at[2] && fabsf(end[0] - at[0]) < 16 && fabsf(end[1] - at[1]) < 16)
            credit(n, slot_of(projectile->owner));
    }
}

static void note_trace(const Edict *skipped, const float *start, const float *end, int mask,
                       const Trace *found) {
    if (mask & CONTENTS_CORPSE) note_shot(skipped, start, found);
    else if (mask == MASK_MOVEMENT) { /* a player may run into a rocket before it reaches him */
        if (found->fraction < 1) credit(slot_of(skipped), slot_of(found->hit->owner));
    } else if (start == skipped->origin && !slot_of(skipped) && found->fraction == 1)
        note_splash(skipped, end);
}
