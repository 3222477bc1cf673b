/* What the shim remembers of players and other entities. */

enum { MAX_WORDS = 16, MAX_USERINFO = 512, MAX_CLASSNAME = 32 };

typedef struct {
    int life; /* 0 while the slot is empty */
    int was_out, covered, frames_dead;
    int heard, frames_heard; /* a human's input: in this frame, and since the last status bar */
    int earlier_frags;     /* the game's count starts again at each revival */
    int attacker, pickups; /* in this frame */
    int inventory_known, known_ammunition;
    int16_t inventory[INVENTORY];
    Follow follow;
    int16_t last_angles[3];
    PlayerState under_camera;
    char userinfo[MAX_USERINFO];
} Slot;

typedef struct {
    int id;
    int spawned_as; /* an item has no model for its first two frames */
    int room;       /* where it was last, and so probably still is */
    int of_level, removed;
} Note;

static Engine engine;
static Game stock, *game;
static int human_slots, slot_count, substeps, lives;
static Slot slots[MAX_SLOTS + 1];
static Note notes[MAX_EDICTS];
static Cvar *cheats, *free_running;

static uint8_t model_kinds[MAX_MODELS];
static vec3 explosions[MAX_EXPLOSIONS];
static int explosion_count;

static char *words[MAX_WORDS], *after_first_word; /* the command of ours that is running */
static int word_count;
static int reviving;
static char *lent_memory; /* what the game's next allocation gets */
static char status_bar[MAX_STATUS_BAR]; /* the newest, until it has been sent */
static int16_t *inventory_wanted; /* where the message that is being written goes instead */

static Edict *edict(int number) { return (Edict *)(game->edicts + number * game->edict_size); }

static int number_of(const Edict *entity) {
    return entity ? ((char *)entity - game->edicts) / game->edict_size : 0;
}

static int slot_of(const Edict *entity) {
    return number_of(entity) <= slot_count ? number_of(entity) : 0;
}

static int is_bot(const Edict *entity) { return number_of(entity) > human_slots; }

static int weapon_of(const Edict *player) { return FIRST_WEAPON - 1 + (player->skin >> 8); }

static int kind_of(int number) {
    const Edict *entity = edict(number);
    if (!entity->in_use) return KIND_NOTHING;
    return entity->model ? model_kinds[entity->model % MAX_MODELS] : notes[number].spawned_as;
}

/* As the game does when an item is taken. */
static void hide_item(Edict *item) {
    item->solid = SOLID_NOT;
    item->server_flags |= HIDDEN;
    engine.link(item);
}

static int contains(const Box *box, const float *point) {
    for (int i = 0; i < 3; i++)
        if (point[i] < box->mins[i] || point[i] > box->maxs[i]) return 0;
    return 1;
}

/* Runs a client command, with cheats open for it alone. */
static void command(Edict *player, const char *line) {
    char copy[256], *rest;
    snprintf(copy, sizeof copy, "%s", line);
    for (char *word = strtok_r(copy, " ", &rest); word && word_count < MAX_WORDS;
         word = strtok_r(NULL, " ", &rest))
        words[word_count++] = word;
    if (!word_count) return;
    after_first_word = (char *)line + (word_count > 1 ? words[1] - copy : (long)strlen(line));
    cheats->value = 1;
    stock.command(player);
    cheats->value = word_count = 0;
}
