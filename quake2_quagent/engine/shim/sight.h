/* Traces: those that Python asks for one by one, and those of each watching player's senses. */

static Hit sweep(const float *start, const float *end, const Box *box, int skip, int mask) {
    Trace found = engine.trace(start, box ? box->mins : NULL, box ? box->maxs : NULL, end,
                               skip ? edict(skip) : NULL, mask & ~MASK_THINGS);
    int player = slot_of(found.hit);
    int kind = player ? KIND_PLAYER : found.fraction < 1 ? KIND_WALL : KIND_NOTHING;
    /* A rocket is solid to the engine, though it has no size. */
    if (!player && number_of(found.hit) && kind_of(number_of(found.hit)))
        kind = kind_of(number_of(found.hit));
    return (Hit){found.fraction, found.normal[2], player, found.hit->model, kind, found.start_solid};
}

/* Shortens a hit to where the line enters a thing's cube, if that comes first. */
static void meet_thing(int place, const float *start, const float *end, Hit *hit) {
    const ThingReport *thing = &shared->things[place];
    float half = half_widths[place], enters = 0, leaves = hit->fraction;
    if (!half) return;
    for (int i = 0; i < 3; i++) {
        float gap = thing->origin[i] - start[i], way = end[i] - start[i];
        if (fabsf(way) < 1e-3f) {
            if (fabsf(gap) > half) return;
            continue;
        }
        float near = (gap - copysignf(half, way)) / way, far = (gap + copysignf(half, way)) / way;
        if (near > enters) enters = near;
        if (far < leaves) leaves = far;
        if (enters > leaves) return;
    }
    if (enters > 0) /* not one that the line starts in */
        *hit = (Hit){.fraction = enters, .kind = thing->kind, .stuck = hit->stuck};
}

static void trace_all(const Traces *traces, int count) {
    int things = traces->mask & MASK_THINGS;
    if (things) report_things();
    for (int i = 0; i < count; i++) {
        const Segment *s = &traces->segments[i];
        shared->hits[i] = sweep(s->start, s->end, &traces->box, s->skip, traces->mask);
        for (int place = 0; things && place < shared->thing_count; place++)
            meet_thing(place, s->start, s->end, &shared->hits[i]);
    }
}

static void find_eye(const PlayerReport *player, vec3 eye) {
    memcpy(eye, player->origin, sizeof(vec3));
    eye[2] += player->crouched ? CROUCHED_EYE_HEIGHT : EYE_HEIGHT;
}

static int in_sight(const float *eye, const float *point) {
    return engine.trace(eye, NULL, NULL, point, NULL, MASK_WALLS).fraction == 1;
}

/* A ray that tilts starts at the eye and follows the pitch. The others start at the waist. */
static void cast_rays(const PlayerReport *player, const float *eye, const Seat *seat) {
    float yaw = player->yaw * M_PI / 180, pitch = player->pitch * M_PI / 180;
    float cos_yaw = cosf(yaw), sin_yaw = sinf(yaw), cos_pitch = cosf(pitch), sin_pitch = sinf(pitch);
    Hit *hit = &shared->hits[(seat->room * shared->seat_count + seat->index) * shared->ray_count];
    for (const Ray *ray = shared->rays; ray < shared->rays + shared->ray_count; ray++, hit++) {
        const float *start = ray->tilts ? eye : player->origin;
        float forward = ray->tilts ? ray->forward * cos_pitch + ray->up * sin_pitch : ray->forward;
        float up = ray->tilts ? ray->up * cos_pitch - ray->forward * sin_pitch : ray->up;
        vec3 end = {start[0] + forward * cos_yaw + ray->right * sin_yaw,
                    start[1] + forward * sin_yaw - ray->right * cos_yaw, start[2] + up};
        *hit = sweep(start, end, NULL, player->slot, ray->mask);
        if (ray->mask & MASK_THINGS)
            for (int place = first_thing[seat->room]; place != END; place = next_thing[place])
                meet_thing(place, start, end, hit);
    }
}

static void look_around(const PlayerReport *player, const Seat *seat) {
    uint32_t bit = 1u << seat->index;
    vec3 eye, other_eye;
    find_eye(player, eye);
    cast_rays(player, eye, seat);
    for (int place = first_thing[seat->room]; place != END; place = next_thing[place]) {
        ThingReport *thing = &shared->things[place];
        if (thing->present && shared->sighted[thing->kind] && in_sight(eye, thing->origin))
            thing->seen_by |= bit;
    }
    for (int i = 0; shared->sighted[KIND_PLAYER] && i < shared->player_count; i++) {
        PlayerReport *other = &shared->players[i];
        if (other == player || shared->seats[other->slot].room != seat->room) continue;
        find_eye(other, other_eye);
        if (!slots[other->slot].was_out && in_sight(eye, other_eye)) other->seen_by |= bit;
    }
}

static void report_frame(void) {
    report_players();
    report_things();
    for (int i = 0; i < shared->player_count; i++) {
        const Seat *seat = &shared->seats[shared->players[i].slot];
        if (seat->watching) look_around(&shared->players[i], seat);
    }
}
