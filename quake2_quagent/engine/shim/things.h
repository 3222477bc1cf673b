/* Orders about props and items, and putting the level back as it began. */

static char *first_edicts; /* a copy of all entities, from when the level had settled */
static int first_edict_count;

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
    first_edict_count = game->edict_count;
    first_edicts = realloc(first_edicts, first_edict_count * game->edict_size);
    memcpy(first_edicts, game->edicts, first_edict_count * game->edict_size);
    for (int n = slot_count + 1; n < game->edict_count; n++) notes[n].of_level = edict(n)->in_use;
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
        if (notes[n].removed) hide_item(edict(n));
    }
}

/* Gibs block players and shots for up to 20 seconds, and no frame shows them. */
static void remove_gibs(void) {
    for (int n = slot_count + 1; n < game->edict_count; n++)
        if (edict(n)->in_use && edict(n)->effects & EFFECT_GIB && !notes[n].of_level)
            free_edict(edict(n));
}

/* The copy holds the game's private fields too, so a lift forgets that it was rising. */
static void restore_edict(int n, const Edict *first) {
    engine.unlink(edict(n));
    memcpy(edict(n), first, game->edict_size);
    memset(edict(n)->links, 0, sizeof first->links);
    engine.link(edict(n));
    notes[n] = (Note){.id = notes[n].of_level ? notes[n].id : 0, .of_level = 1};
}

static void restore(const Box *box) {
    for (int n = slot_count + 1; n < game->edict_count; n++)
        if (!notes[n].of_level && kind_of(n) && contains(box, edict(n)->origin))
            free_edict(edict(n));
    for (int n = slot_count + 1; n < first_edict_count; n++) {
        const Edict *first = (Edict *)(first_edicts + n * game->edict_size);
        vec3 middle; /* a door's origin is the map's, wherever it stands */
        for (int i = 0; i < 3; i++)
            middle[i] = first->origin[i] + (first->mins[i] + first->maxs[i]) / 2;
        if (first->in_use && contains(box, middle)) restore_edict(n, first);
    }
}
