/* Fills in a frame: the players, and the things (items, projectiles and explosions). */

enum { NO_ROOM = -1, END = -1 };

/* Each room's things, as a chain of places in shared->things. */
static int first_thing[MAX_ROOMS], next_thing[MAX_EDICTS + MAX_EXPLOSIONS];
static float half_widths[MAX_EDICTS + MAX_EXPLOSIONS]; /* as rays see them; 0 for not at all */

/* The game shows an inventory only in the message that opens its window. */
static void read_inventory(Edict *player, Slot *slot) {
    inventory_wanted = slot->inventory;
    message_size = 0;
    command(player, "inven");
    command(player, "inven");
    inventory_wanted = NULL;
    slot->inventory_known = 1;
    slot->known_ammunition = player->player->stats[STAT_AMMUNITION];
}

static void report_player(int n) {
    Slot *slot = &slots[n];
    Edict *player = edict(n);
    const PlayerState *state = player->player;
    int dead = state->move_type == MOVE_DEAD || state->move_type == MOVE_GIBBED;
    int spectator = player->server_flags & HIDDEN;
    int was_out = slot->was_out;
    slot->was_out = dead || spectator;
    if (was_out && !slot->was_out) slot->life = ++lives;
    /* With power armour on, the status bar shows its cells in place of the armour. */
    const int16_t *owned = slot->inventory;
    if (!slot->inventory_known || slot->known_ammunition != state->stats[STAT_AMMUNITION] ||
        (was_out && !slot->was_out) || owned[POWER_SCREEN] || owned[POWER_SHIELD])
        read_inventory(player, slot);
    PlayerReport *report = &shared->players[shared->player_count++];
    *report = (PlayerReport){
        .slot = n,
        .life = slot->life,
        .pitch = state->view_angles[0],
        .yaw = state->view_angles[1],
        .health = state->stats[STAT_HEALTH],
        .on_ground = !!(state->flags & ON_GROUND),
        .crouched = state->flags & CROUCHED,
        .dead = dead,
        .human = n <= human_slots,
        .spectator = spectator,
        .frags = slot->earlier_frags + state->stats[STAT_FRAGS],
        .armour = owned[POWER_SCREEN] || owned[POWER_SHIELD]
                      ? owned[BODY_ARMOUR] + owned[COMBAT_ARMOUR] + owned[JACKET_ARMOUR]
                      : state->stats[STAT_ARMOUR],
        .weapon = slot->was_out ? KIND_NOTHING : weapon_of(player),
        .ammunition = state->stats[STAT_AMMUNITION],
        .gun_frame = state->gun_frame,
        .attacker = slot->attacker,
        .pickups = slot->pickups,
    };
    if (!slot->was_out) memcpy(report->inventory, slot->inventory, sizeof slot->inventory);
    for (int i = 0; i < 3; i++) {
        report->origin[i] = player->origin[i];
        report->velocity[i] = state->velocity[i] / 8.0f;
    }
}

static int find_room(const float *point, int likely) {
    if (likely >= 0 && likely < shared->room_count && contains(&shared->rooms[likely], point))
        return likely;
    for (int room = 0; room < shared->room_count; room++)
        if (contains(&shared->rooms[room], point)) return room;
    return NO_ROOM;
}

static ThingReport *report_thing(int kind, const float *origin, int room, float half_width) {
    int place = shared->thing_count++;
    ThingReport *report = &shared->things[place];
    *report = (ThingReport){.kind = kind, .present = 1, .room = room};
    memcpy(report->origin, origin, sizeof(vec3));
    half_widths[place] = half_width;
    if (room != NO_ROOM) {
        next_thing[place] = first_thing[room];
        first_thing[room] = place;
    }
    return report;
}

static void report_things(void) {
    static int ids;
    shared->thing_count = 0;
    for (int room = 0; room < shared->room_count; room++) first_thing[room] = END;
    for (int n = slot_count + 1; n < game->edict_count; n++) {
        int kind = kind_of(n);
        if (!kind) continue;
        Edict *thing = edict(n);
        Note *note = &notes[n];
        if (note->removed) { /* the game may have brought it back by its own clock */
            if (thing->solid) hide_item(thing);
            continue;
        }
        int present = !(thing->server_flags & HIDDEN), flying = thing->solid == SOLID_BOX;
        if (!note->id) note->id = ++ids;
        note->room = find_room(thing->origin, note->room);
        ThingReport *report =
            report_thing(kind, thing->origin, note->room, !present ? 0 : flying ? 8 : 15);
        report->id = note->id;
        report->owner = slot_of(thing->owner);
        report->present = present;
        for (int i = 0; i < 3; i++)
            report->velocity[i] = (thing->origin[i] - thing->old_origin[i]) * 10;
    }
    for (int i = 0; i < explosion_count; i++)
        report_thing(KIND_EXPLOSION, explosions[i], find_room(explosions[i], NO_ROOM), 0);
}

static void report_players(void) {
    shared->player_count = 0;
    for (int n = 1; n <= slot_count; n++)
        if (slots[n].life) report_player(n);
}
