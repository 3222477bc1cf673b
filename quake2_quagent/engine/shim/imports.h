/* What the game sees of the engine. Listening here is how the shim learns what the game keeps
   private. A bot has no connection: a message to it would end the server. */

#define FORMAT(text) \
    char text[1024]; \
    va_list values; \
    va_start(values, format); \
    vsnprintf(text, sizeof text, format, values); \
    va_end(values)

/* The engine drops a human for whom more than a packet of reliable messages waits. So he is spared
   the game's announcements, and the skins of revived players, which have not changed. */
static void broadcast(int level, const char *format, ...) { (void)level, (void)format; }

static void set_string(int index, const char *text) {
    if (!reviving || index < FIRST_SKIN) engine.set_string(index, text);
}

static void log_print(const char *format, ...) {
    if (reviving) return;
    FORMAT(text);
    engine.log_print("%s", text);
}

static void print(Edict *to, int level, const char *format, ...) {
    if (is_bot(to)) return;
    FORMAT(text);
    engine.print(to, level, "%s", text);
}

static void centre_print(Edict *to, const char *format, ...) {
    if (is_bot(to)) return;
    FORMAT(text);
    engine.centre_print(to, "%s", text);
}

static void sound(Edict *from, int channel, int index, float volume, float fade, float delay) {
    if (channel == ITEM_CHANNEL && slot_of(from) && from->player->stats[STAT_PICKUP]) {
        slots[slot_of(from)].pickups++;
        slots[slot_of(from)].inventory_known = 0;
        if (is_bot(from)) from->player->stats[STAT_PICKUP] = 0;
    }
    if (human_slots) engine.sound(from, channel, index, volume, fade, delay);
}

/* SHIM_MODELS lists each kind's model in turn, with a colon after each. */
static int kind_of_model(const char *name) {
    static const char *models;
    if (!models) models = getenv("SHIM_MODELS");
    int kind = 0;
    for (const char *at = models, *end; (end = strchr(at, ':')); at = end + 1, kind++)
        if (end - at == (long)strlen(name) && !strncmp(at, name, end - at)) return kind;
    return KIND_NOTHING;
}

static int model_index(const char *name) {
    static uint8_t known[MAX_MODELS] = {1};
    int index = engine.model_index(name);
    if (!known[index % MAX_MODELS]) model_kinds[index % MAX_MODELS] = kind_of_model(name);
    known[index % MAX_MODELS] = 1;
    return index;
}

static void set_model(Edict *entity, const char *name) {
    engine.set_model(entity, name);
    model_index(name);
}

static uint8_t message[2]; /* how the message that is being written starts */
static int message_size;

static void write_byte(int value) {
    if (inventory_wanted) return;
    if (message_size < 2) message[message_size++] = value;
    engine.write_byte(value);
}

static void write_short(int value) {
    if (!inventory_wanted) engine.write_short(value);
    else if (message_size < INVENTORY) inventory_wanted[message_size++] = value;
}

static int message_is_explosion(void) {
    if (message_size < 2 || message[0] != TEMPORARY_ENTITY) return 0;
    switch (message[1]) {
    case EXPLOSION: case ROCKET_EXPLOSION: case GRENADE_EXPLOSION:
    case ROCKET_IN_WATER: case GRENADE_IN_WATER: case BFG_EXPLOSION: return 1;
    default: return 0;
    }
}

static void multicast(const float *origin, int scope) {
    if (message_is_explosion() && explosion_count < MAX_EXPLOSIONS)
        memcpy(explosions[explosion_count++], origin, sizeof(vec3));
    message_size = 0;
    engine.multicast(origin, scope);
}

static void unicast(Edict *to, int reliable) {
    int is_scoreboard = message_size && message[0] == LAYOUT; /* it alone can fill a packet */
    message_size = 0;
    if (inventory_wanted) return;
    /* The message is already written; nobody can see a place outside the world. */
    if (is_bot(to) || is_scoreboard) engine.multicast((vec3){1e5, 1e5, 1e5}, TO_VISIBLE);
    else engine.unicast(to, reliable);
}

static Trace trace(const float *start, const float *mins, const float *maxs, const float *end,
                   Edict *skip, int mask) {
    /* This is how an arriving player looks for bodies to telefrag. He finds none. */
    if (start == end && !skip && mask == MASK_MOVEMENT) mask &= ~CONTENTS_BODY;
    Trace found = engine.trace(start, mins, maxs, end, skip, mask);
    if (skip) note_trace(skip, start, end, mask, &found);
    return found;
}

static void *allocate(int size, int tag) {
    char *lent = lent_memory;
    lent_memory = NULL;
    return lent && size <= MAX_CLASSNAME ? lent : engine.allocate(size, tag);
}

static void unlink_edict(Edict *entity) {
    notes[number_of(entity)] = (Note){0};
    engine.unlink(entity);
}

static int argc(void) { return word_count ? word_count : engine.argc(); }
static char *argv(int n) { return !word_count ? engine.argv(n) : n < word_count ? words[n] : ""; }
static char *args(void) { return word_count ? after_first_word : engine.args(); }

static Engine altered_imports(void) {
    Engine altered = engine;
    altered.broadcast = broadcast;
    altered.set_string = set_string;
    altered.log_print = log_print;
    altered.print = print;
    altered.centre_print = centre_print;
    altered.sound = sound;
    altered.model_index = model_index;
    altered.set_model = set_model;
    altered.write_byte = write_byte;
    altered.write_short = write_short;
    altered.multicast = multicast;
    altered.unicast = unicast;
    altered.allocate = allocate;
    altered.trace = trace;
    altered.unlink = unlink_edict;
    altered.argc = argc;
    altered.argv = argv;
    altered.args = args;
    return altered;
}
