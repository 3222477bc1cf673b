/* Stands between Yamagi Quake II and its stock game library, and lends Python the engine's
   primitives: bots, items, commands, traces and frames. It holds no rules.

   The engine's own clock is stopped (fixedtime 1), and the console command "sv" enters serve().
   In lockstep serve() never returns. With humans it returns after each request, so that the
   engine reads their packets, and SHOW lets the engine run and send exactly one frame.

   This is one translation unit, and each header below builds on those above it. */

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi.h"
#include "wire.h"
#include "channel.h"
#include "state.h"
#include "credit.h"
#include "imports.h"
#include "report.h"
#include "sight.h"
#include "things.h"

static int16_t short_angle(float degrees) { return (int16_t)lrintf(degrees * (65536 / 360.0f)); }

/* What the engine sees of the game. */

static int connect_player(Edict *player, char *userinfo) {
    snprintf(slots[number_of(player)].userinfo, MAX_USERINFO, "%s", userinfo);
    return stock.connect(player, userinfo);
}

static int connect_human(Edict *player, char *userinfo) {
    return !is_bot(player) && connect_player(player, userinfo);
}

static void begin(Edict *player) {
    stock.begin(player);
    slots[number_of(player)].life = ++lives;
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
    slot->heard = 1;
    if (slot->follow.target) return;
    vec3 from = {player->origin[0], player->origin[1], player->origin[2]};
    stock.think(player, input);
    if (player->server_flags & HIDDEN) keep_inside(player, from);
}

static void spawn_entities(const char *map, char *entities, const char *spawn_point) {
    cheats = engine.cvar("cheats", "0", 0);
    free_running = engine.cvar("timedemo", "0", 0);
    slot_count = engine.cvar("maxclients", "0", 0)->value;
    stock.spawn_entities(map, entities, spawn_point);
    if (game->edict_count > MAX_LEVEL_EDICTS) { /* the engine would overrun a table */
        printf("The map and its players need more than %d entities.\n", MAX_LEVEL_EDICTS);
        _exit(1);
    }
    ring();
}

static void shut_down(void) {
    stock.shutdown();
    close(channel); /* after an error the engine idles; this is how Python hears of it */
}

/* Orders. */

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
    state->view_angles[0] = at->pitch;
    state->view_angles[1] = at->yaw;
    for (int i = 0; i < 2; i++)
        state->delta_angles[i] = short_angle(state->view_angles[i]) - slot->last_angles[i];
}

/* The game's own respawn waits for a second and a click. To connect again does not. */
static void revive(Edict *player, Slot *slot) {
    char userinfo[MAX_USERINFO];
    memcpy(userinfo, slot->userinfo, sizeof userinfo);
    slot->earlier_frags += player->player->stats[STAT_FRAGS];
    slot->was_out = slot->inventory_known = 0;
    reviving = 1;
    stock.disconnect(player);
    stock.connect(player, userinfo);
    begin(player);
    reviving = 0;
    remove_gibs();
}

static void draw_weapon(Edict *player, int weapon) {
    static const char *const commands[] = {
        "use Blaster",      "use Shotgun",  "use Super Shotgun",    "use Machinegun",
        "use Chaingun",     "use Grenades", "use Grenade Launcher", "use Rocket Launcher",
        "use HyperBlaster", "use Railgun",  "use BFG10K",
    };
    if (weapon >= FIRST_WEAPON && weapon <= LAST_WEAPON && weapon != weapon_of(player))
        command(player, commands[weapon - FIRST_WEAPON]);
}

static void think_bot(Edict *bot, const Move *move) {
    draw_weapon(bot, move->weapon);
    for (int i = 0; i < substeps; i++) {
        const int16_t *delta = bot->player->delta_angles;
        Input input = {
            .milliseconds = 100 / substeps,
            .buttons = move->buttons,
            .angles = {short_angle(move->pitch) - delta[0], short_angle(move->yaw) - delta[1]},
            .forward = lrintf(move->forward),
            .side = lrintf(move->side),
            .up = lrintf(move->up),
        };
        stock.think(bot, &input);
    }
}

/* The game would respawn a bot a second after his death, somewhere of its choice, for a press of
   the trigger just before it. So unless he presses it now, the game is not shown him. */
static void run_game_frame(void) {
    enum { DYING_FRAMES = 8 };
    for (int n = human_slots + 1; n <= slot_count; n++) {
        slots[n].frames_dead = slots[n].was_out ? slots[n].frames_dead + 1 : 0;
        if (slots[n].frames_dead > DYING_FRAMES && !shared->moves[n].buttons) edict(n)->in_use = 0;
    }
    stock.run_frame();
    for (int n = human_slots + 1; n <= slot_count; n++)
        if (slots[n].life) edict(n)->in_use = 1;
}

static void step(void) {
    for (int n = human_slots + 1; n <= slot_count; n++)
        if (slots[n].life) think_bot(edict(n), &shared->moves[n]);
    run_game_frame();
    report_frame();
    /* Cleared now and not at the start, since humans move and shoot between frames. */
    explosion_count = 0;
    for (int n = 1; n <= slot_count; n++) slots[n].attacker = slots[n].pickups = 0;
}

/* Swaps a human's view for the camera's while the engine sends the frame; serve() swaps back. */
static void cover_view(PlayerState *state, Slot *slot) {
    Edict *target = edict(slot->follow.target);
    float yaw = target->player->view_angles[1], back = slot->follow.distance;
    vec3 eye = {target->origin[0], target->origin[1], target->origin[2] + 22};
    /* First up and then back, so that against a wall it looks over his head and not into it. */
    vec3 mins = {-4, -4, -4}, maxs = {4, 4, 4}, above = {eye[0], eye[1], eye[2] + back / 3};
    Trace rise = engine.trace(eye, mins, maxs, above, NULL, MASK_WALLS);
    vec3 behind = {eye[0] - back * cosf(yaw * M_PI / 180), eye[1] - back * sinf(yaw * M_PI / 180),
                   rise.end[2]};
    Trace view = engine.trace(rise.end, mins, maxs, behind, NULL, MASK_WALLS);
    slot->under_camera = *state;
    slot->covered = 1;
    *state = (PlayerState){.move_type = MOVE_FROZEN, .flags = NO_PREDICTION};
    memcpy(state->unused, slot->under_camera.unused, sizeof state->unused); /* field of view */
    memcpy(state->stats, target->player->stats, sizeof state->stats);
    state->view_angles[0] = back ? 10 : target->player->view_angles[0];
    state->view_angles[1] = yaw;
    for (int i = 0; i < 3; i++) state->origin[i] = view.end[i] * 8;
}

/* Status bars would pile up for a client that stalls, until the engine drops it. So the next one
   waits until each human has been heard for long enough to have acknowledged the last. */
static void send_status_bar(void) {
    int ready = *status_bar;
    for (int n = 1; n <= human_slots; n++) {
        slots[n].frames_heard += slots[n].heard;
        slots[n].heard = 0;
        if (slots[n].life && slots[n].frames_heard < 3) ready = 0;
    }
    if (!ready) return;
    engine.set_string(STATUS_BAR, status_bar);
    *status_bar = 0;
    for (int n = 1; n <= human_slots; n++) slots[n].frames_heard = 0;
}

static void run_frame(void) {
    if (!free_running->value) { /* the engine lets a new level settle */
        stock.run_frame();
        note_level();
        return;
    }
    free_running->value = 0;
    step();
    send_status_bar();
    for (int n = 1; n <= human_slots; n++) {
        if (!slots[slots[n].follow.target].life) slots[n].follow.target = 0;
        else cover_view(edict(n)->player, &slots[n]);
    }
    answer();
}

static void obey_for_player(const Order *order, const void *payload) {
    Edict *player = edict(order->subject);
    Slot *slot = &slots[order->subject];
    if (order->kind == JOIN) {
        char userinfo[MAX_USERINFO];
        snprintf(userinfo, sizeof userinfo, "%s", (const char *)payload);
        if (connect_player(player, userinfo)) begin(player);
    }
    if (!slot->life) return; /* a human may have left since Python last looked */
    int pickups = slot->pickups;
    switch (order->kind) {
    case LEAVE: disconnect(player); break;
    case REVIVE: revive(player, slot); break;
    case COMMAND:
        command(player, payload);
        slot->pickups = pickups; /* a gift is no pickup */
        slot->inventory_known = 0;
        break;
    case PLACE: place(player, slot, payload); break;
    case FOLLOW: slot->follow = *(const Follow *)payload; break;
    case PRINT: centre_print(player, "%s", (const char *)payload); break;
    }
}

static void obey(const Order *order, const void *payload) {
    switch (order->kind) {
    case PROP: show_prop(order->subject, payload); break;
    case HUD: snprintf(status_bar, sizeof status_bar, " %s", (const char *)payload); break;
    case SPAWN: spawn_item(order->subject, payload); break;
    case REMOVE: remove_thing(order->subject); break;
    case RESTORE: restore(payload); break;
    case TRACE: trace_all(payload, order->subject); break;
    case LOOK: report_frame(); break;
    case STEP: step(); break;
    case SHOW: free_running->value = 1; break;
    case IDLE:
        for (int i = 0; i < order->subject; i++) stock.run_frame();
        break;
    default: obey_for_player(order, payload);
    }
}

static void serve(void) {
    for (int n = 1; n <= human_slots; n++) {
        if (slots[n].covered) *edict(n)->player = slots[n].under_camera;
        slots[n].covered = 0;
    }
    do {
        int bytes = await_request() ? shared->order_bytes : 0;
        for (const char *at = shared->orders; at < shared->orders + bytes;) {
            const Order *order = (const Order *)at;
            obey(order, order + 1);
            at += sizeof *order + order->size;
        }
        if (!free_running->value) answer();
    } while (!human_slots);
}

Game *GetGameAPI(Engine *imports) {
    fflush(stdout);
    setvbuf(stdout, NULL, _IONBF, 0); /* so that the log is whole after a crash */
    open_channel();
    human_slots = atoi(getenv("SHIM_HUMANS"));
    substeps = atoi(getenv("SHIM_SUBSTEPS"));

    void *library = dlopen(getenv("SHIM_STOCK"), RTLD_NOW);
    Game *(*get_api)(Engine *) = library ? dlsym(library, "GetGameAPI") : NULL;
    if (!get_api) {
        puts(dlerror());
        _exit(1);
    }
    engine = *imports;
    Engine altered = altered_imports();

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
    ring();
    return game;
}
