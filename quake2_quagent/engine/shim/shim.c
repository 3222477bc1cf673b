/* Stands between Yamagi Quake II and its stock game library, and lends Python the engine's
   primitives: bots, commands, traces and frames. It holds no rules.

   The engine's own clock is stopped (fixedtime 1), and the console command "sv" enters serve().
   In lockstep serve() never returns. With humans it returns after each request, so that the
   engine reads their packets, and SHOW lets the engine run and send exactly one frame. */

#include <dlfcn.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "abi.h"
#include "channel.h"
#include "wire.h"

enum { MAX_SLOTS = 256, MAX_EDICTS = 1024, MAX_WORDS = 16 };

typedef struct {
    int life; /* 0 while the slot is empty */
    int was_out, covered;
    Move move;
    Follow follow;
    int16_t last_angles[3];
    PlayerState under_camera;
} Slot;

static Engine engine;
static Game stock, *game;
static int human_slots, slot_count, substeps, lives, rockets_seen;
static Slot slots[MAX_SLOTS + 1];
static int rocket_ids[MAX_EDICTS];
static Edict *props[MAX_EDICTS];
static Cvar *cheats, *free_running;
static char *words[MAX_WORDS], *after_first_word;
static int word_count;

static Edict *edict(int number) { return (Edict *)(game->edicts + number * game->edict_size); }

static int number_of(Edict *entity) {
    return entity ? ((char *)entity - game->edicts) / game->edict_size : 0;
}

static int is_bot(Edict *entity) { return number_of(entity) > human_slots; }

static int16_t short_angle(float degrees) { return (int16_t)lrintf(degrees * (65536 / 360.0f)); }

/* What the game sees of the engine. A bot has no connection: a message to it ends the server. */

#define FORMAT(text) \
    char text[1024]; \
    va_list values; \
    va_start(values, format); \
    vsnprintf(text, sizeof text, format, values); \
    va_end(values)

static void print(Edict *to, int level, const char *format, ...) {
    FORMAT(text);
    if (!is_bot(to)) engine.print(to, level, "%s", text);
}

static void centre_print(Edict *to, const char *format, ...) {
    FORMAT(text);
    if (!is_bot(to)) engine.centre_print(to, "%s", text);
}

static void unicast(Edict *to, int reliable) {
    /* The message is already written; nobody can see a place outside the world. */
    if (is_bot(to)) engine.multicast((vec3){1e5, 1e5, 1e5}, TO_VISIBLE);
    else engine.unicast(to, reliable);
}

static Trace trace(const float *start, const float *mins, const float *maxs, const float *end,
                   Edict *skip, int mask) {
    /* This is how an arriving player looks for bodies to telefrag. He finds none. */
    if (start == end && !skip && mask == MASK_MOVEMENT) mask &= ~CONTENTS_BODY;
    return engine.trace(start, mins, maxs, end, skip, mask);
}

static void unlink_edict(Edict *entity) {
    rocket_ids[number_of(entity)] = 0;
    engine.unlink(entity);
}

static int argc(void) { return word_count ? word_count : engine.argc(); }
static char *argv(int n) { return !word_count ? engine.argv(n) : n < word_count ? words[n] : ""; }
static char *args(void) { return word_count ? after_first_word : engine.args(); }

/* What the engine sees of the game. */

static int connect_human(Edict *player, char *userinfo) {
    return !is_bot(player) && stock.connect(player, userinfo);
}

static void begin(Edict *player) {
    stock.begin(player);
    slots[number_of(player)] = (Slot){.life = ++lives};
}

static void disconnect(Edict *player) {
    stock.disconnect(player);
    slots[number_of(player)] = (Slot){0};
}

/* A spectator would fly through the walls, to where nothing is drawn. He slides along them. */
static void keep_inside(Edict *player, vec3 from) {
    for (int i = 0; i < 3; i++) {
        vec3 to = {from[0], from[1], from[2]};
        to[i] = player->origin[i];
        Trace way = engine.trace(from, (vec3){-8, -8, -8}, (vec3){8, 8, 26}, to, NULL, MASK_WALLS);
        if (way.fraction == 1 || way.start_solid) from[i] = to[i];
    }
    memcpy(player->origin, from, sizeof(vec3));
}

static void think_human(Edict *player, Input *input) {
    Slot *slot = &slots[number_of(player)];
    memcpy(slot->last_angles, input->angles, sizeof slot->last_angles);
    if (slot->follow.target) return;
    vec3 from = {player->origin[0], player->origin[1], player->origin[2]};
    stock.think(player, input);
    if (player->server_flags & HIDDEN) keep_inside(player, from);
}

static void spawn_entities(const char *map, char *entities, const char *spawn_point) {
    stock.spawn_entities(map, entities, spawn_point);
    cheats = engine.cvar("cheats", "0", 0);
    free_running = engine.cvar("timedemo", "0", 0);
    slot_count = engine.cvar("maxclients", "0", 0)->value;
    send_reply();
}

static void shut_down(void) {
    stock.shutdown();
    close(channel); /* after an error the engine idles; this is how Python hears of it */
}

/* Orders. */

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

static void place(Edict *player, Slot *slot, const Place *at) {
    char line[256];
    PlayerState *state = player->player;
    /* Only the game can zero the velocity. It lifts the player by 10 and freezes him. */
    snprintf(line, sizeof line, "teleport %f %f %f", at->origin[0], at->origin[1],
             at->origin[2] - 10);
    command(player, line);
    state->flags &= ~TELEPORT_FREEZE;
    state->timer = 0;
    memset(state->velocity, 0, sizeof state->velocity);
    slot->move = (Move){.pitch = at->pitch, .yaw = at->yaw};
    state->view_angles[0] = at->pitch;
    state->view_angles[1] = at->yaw;
    for (int i = 0; i < 2; i++)
        state->delta_angles[i] = short_angle(state->view_angles[i]) - slot->last_angles[i];
}

static void show_prop(int index, const Prop *prop) {
    if (!props[index]) {
        if (game->edict_count == game->edict_limit) return;
        props[index] = edict(game->edict_count);
        props[index]->number = game->edict_count++;
        props[index]->in_use = 1;
    }
    memcpy(props[index]->origin, prop->origin, sizeof(vec3));
    props[index]->model = engine.model_index(prop->model);
    engine.link(props[index]);
}

static void trace_all(const Traces *traces, int count) {
    for (const Segment *s = traces->segments; count--; s++) {
        Trace found = engine.trace(s->start, traces->mins, traces->maxs, s->end,
                                   s->skip ? edict(s->skip) : NULL, traces->mask);
        int player = number_of(found.hit) <= slot_count ? number_of(found.hit) : 0;
        *(Hit *)append(sizeof(Hit)) =
            (Hit){found.fraction, found.normal[2], player, found.start_solid, found.hit->model};
    }
}

static void step(void) {
    for (int n = human_slots + 1; n <= slot_count; n++) {
        const Move *move = &slots[n].move;
        for (int i = 0; slots[n].life && i < substeps; i++) {
            const int16_t *delta = edict(n)->player->delta_angles;
            Input input = {
                .milliseconds = 100 / substeps,
                .buttons = move->buttons,
                .angles = {short_angle(move->pitch) - delta[0], short_angle(move->yaw) - delta[1]},
                .forward = lrintf(move->forward),
                .side = lrintf(move->side),
                .up = lrintf(move->up),
            };
            stock.think(edict(n), &input);
        }
    }
    stock.run_frame();
}

static void report_player(int n) {
    Slot *slot = &slots[n];
    const PlayerState *state = edict(n)->player;
    int dead = state->move_type == MOVE_DEAD || state->move_type == MOVE_GIBBED;
    int spectator = edict(n)->server_flags & HIDDEN;
    if (slot->was_out && !dead && !spectator) slot->life = ++lives;
    slot->was_out = dead || spectator;
    PlayerReport *report = append(sizeof *report);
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
    };
    for (int i = 0; i < 3; i++) {
        report->origin[i] = edict(n)->origin[i];
        report->velocity[i] = state->velocity[i] / 8.0f;
    }
}

static void report_frame(void) {
    int32_t *players = append(sizeof *players);
    *players = 0;
    for (int n = 1; n <= slot_count; n++) {
        if (!slots[n].life) continue;
        report_player(n);
        ++*players;
    }
    for (int n = slot_count + 1; n < game->edict_count && n < MAX_EDICTS; n++) {
        Edict *rocket = edict(n);
        if (!rocket->in_use || !(rocket->effects & EFFECT_ROCKET)) continue;
        if (!rocket_ids[n]) rocket_ids[n] = ++rockets_seen;
        RocketReport *report = append(sizeof *report);
        *report = (RocketReport){.id = rocket_ids[n], .owner = number_of(rocket->owner)};
        for (int i = 0; i < 3; i++) {
            report->origin[i] = rocket->origin[i];
            report->velocity[i] = (rocket->origin[i] - rocket->old_origin[i]) * 10;
        }
    }
}

/* Swaps a human's view for the camera's while the engine sends the frame; serve() swaps back. */
static void cover_view(PlayerState *state, Slot *slot) {
    Edict *target = edict(slot->follow.target);
    float yaw = target->player->view_angles[1], back = slot->follow.distance;
    vec3 eye = {target->origin[0], target->origin[1], target->origin[2] + 22};
    vec3 wanted = {eye[0] - back * cosf(yaw * M_PI / 180), eye[1] - back * sinf(yaw * M_PI / 180),
                   eye[2] + back / 3};
    Trace view = engine.trace(eye, (vec3){-4, -4, -4}, (vec3){4, 4, 4}, wanted, NULL, MASK_WALLS);
    slot->under_camera = *state;
    slot->covered = 1;
    *state = (PlayerState){.move_type = MOVE_FROZEN, .flags = NO_PREDICTION};
    memcpy(state->unused, slot->under_camera.unused, sizeof state->unused); /* field of view */
    memcpy(state->stats, target->player->stats, sizeof state->stats);
    state->view_angles[0] = back ? 10 : target->player->view_angles[0];
    state->view_angles[1] = yaw;
    for (int i = 0; i < 3; i++) state->origin[i] = view.end[i] * 8;
}

static void run_frame(void) {
    if (!free_running->value) { /* the engine lets a new level settle */
        stock.run_frame();
        return;
    }
    free_running->value = 0;
    step();
    report_frame();
    for (int n = 1; n <= human_slots; n++) {
        if (!slots[slots[n].follow.target].life) slots[n].follow.target = 0;
        else cover_view(edict(n)->player, &slots[n]);
    }
    send_reply();
}

static void obey_for_player(const Order *order, const void *payload) {
    Edict *player = edict(order->subject);
    Slot *slot = &slots[order->subject];
    if (order->kind == JOIN) {
        char userinfo[512];
        snprintf(userinfo, sizeof userinfo, "%s", (const char *)payload);
        if (stock.connect(player, userinfo)) begin(player);
    }
    if (!slot->life) return; /* a human may have left since Python last looked */
    switch (order->kind) {
    case LEAVE: disconnect(player); break;
    case COMMAND: command(player, payload); break;
    case PLACE: place(player, slot, payload); break;
    case MOVE: slot->move = *(const Move *)payload; break;
    case FOLLOW: slot->follow = *(const Follow *)payload; break;
    case PRINT: centre_print(player, "%s", (const char *)payload); break;
    }
}

static void obey(const Order *order, const void *payload) {
    switch (order->kind) {
    case PROP: show_prop(order->subject, payload); break;
    case HUD: engine.set_string(STATUS_BAR, payload); break;
    case TRACE: trace_all(payload, order->subject); break;
    case SHOW: free_running->value = 1; break;
    case STEP: step(); /* fall through */
    case LOOK: report_frame(); break;
    case IDLE:
        for (int i = 0; i < order->subject; i++) stock.run_frame();
        break;
    default:
        if (order->subject > 0 && order->subject <= slot_count) obey_for_player(order, payload);
    }
}

static void serve(void) {
    for (int n = 1; n <= human_slots; n++) {
        if (slots[n].covered) *edict(n)->player = slots[n].under_camera;
        slots[n].covered = 0;
    }
    do {
        receive_request();
        for (char *at = request.data; at < request.data + request.size;) {
            const Order *order = (const Order *)at;
            obey(order, order + 1);
            at += sizeof *order + order->size;
        }
        if (!free_running->value) send_reply();
    } while (!human_slots);
}

Game *GetGameAPI(Engine *imports) {
    fflush(stdout);
    setvbuf(stdout, NULL, _IONBF, 0); /* so that the log is whole after a crash */
    channel = atoi(getenv("SHIM_CHANNEL"));
    human_slots = atoi(getenv("SHIM_HUMANS"));
    substeps = atoi(getenv("SHIM_SUBSTEPS"));

    void *library = dlopen(getenv("SHIM_STOCK"), RTLD_NOW);
    Game *(*get_api)(Engine *) = library ? dlsym(library, "GetGameAPI") : NULL;
    if (!get_api) {
        puts(dlerror());
        _exit(1);
    }
    Engine altered = engine = *imports;
    altered.print = print;
    altered.centre_print = centre_print;
    altered.unicast = unicast;
    altered.trace = trace;
    altered.unlink = unlink_edict;
    altered.argc = argc;
    altered.argv = argv;
    altered.args = args;

    /* Changed in place, because the game keeps its edict count in this table. */
    game = get_api(&altered);
    stock = *game;
    game->shutdown = shut_down;
    game->spawn_entities = spawn_entities;
    game->connect = connect_human;
    game->begin = begin;
    game->disconnect = disconnect;
    game->think = think_human;
    game->run_frame = run_frame;
    game->server_command = serve;
    send_reply();
    return game;
}
