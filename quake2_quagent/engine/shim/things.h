/* Orders about props and items. */

static void show_prop(int index, const Named *prop) {
    static Edict *props[MAX_EDICTS];
    if (!props[index]) {
        if (game->edict_count == game->edict_limit) return;
        props[index] = edict(game->edict_count);
        props[index]->number = game->edict_count++;
        props[index]->in_use = 1;
    }
    memcpy(props[index]->origin, prop->origin, sizeof(vec3));
    props[index]->model = engine.model_index(prop->name);
    engine.link(props[index]);
}

static void spawn_item(int kind, const Named *item) {
    static char classnames[MAX_KINDS][MAX_CLASSNAME];
    char line[256];
    snprintf(line, sizeof line, "spawnentity %s %.9g %.9g %.9g", item->name, item->origin[0],
             item->origin[1], item->origin[2]);
    lent_memory = classnames[kind]; /* the game copies the name, and would never free it */
    command(edict(slot_count), line); /* any slot will do, even an empty one */
    for (int n = slot_count + 1; n < game->edict_count; n++) {
        Edict *entity = edict(n);
        if (!entity->in_use || entity->model || notes[n].spawned_as || notes[n].of_level) continue;
        if (memcmp(entity->origin, item->origin, sizeof(vec3))) continue;
        memcpy(entity->old_origin, entity->origin, sizeof(vec3));
        notes[n].spawned_as = kind;
        return;
    }
}

static void note_level(void) {
    for (int n = slot_count + 1; n < game->edict_count; n++) {
        notes[n].of_level = edict(n)->in_use;
        notes[n].shown_at_start = edict(n)->in_use && edict(n)->solid == SOLID_TRIGGER;
    }
}

/* To the game, an entity of zeros is a free one. */
static void free_edict(Edict *entity) {
    unlink_edict(entity);
    memset(entity, 0, game->edict_size);
}

static void remove_thing(int id) {
    for (int n = slot_count + 1; n < game->edict_count; n++) {
        if (notes[n].id != id) continue;
        if (notes[n].of_level) notes[n].removed = 1;
        else free_edict(edict(n));
        if (notes[n].removed) show_item(edict(n), 0);
    }
}

/* Gibs block players and shots for up to 20 seconds, and no frame shows them. */
static void remove_gibs(void) {
    for (int n = slot_count + 1; n < game->edict_count; n++)
        if (edict(n)->in_use && edict(n)->effects & EFFECT_GIB && !notes[n].of_level)
            free_edict(edict(n));
}

static void restore(const Box *box) {
    for (int n = slot_count + 1; n < game->edict_count; n++) {
        if (!kind_of(n) || !contains(box, edict(n)->origin)) continue;
        notes[n].removed = 0;
        if (!notes[n].of_level) free_edict(edict(n));
        else if (notes[n].shown_at_start) show_item(edict(n), 1);
    }
}
