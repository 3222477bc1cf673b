/* The parts of Quake II's game interface (version 3) that the shim touches.
   Everything else is padding, held in place by the assertions at the end. */

#include <stddef.h>
#include <stdint.h>

typedef float vec3[3];
typedef void (*unused_call)(void);

enum { MOVE_NORMAL, MOVE_SPECTATOR, MOVE_DEAD, MOVE_GIBBED, MOVE_FROZEN };
enum { CROUCHED = 1, ON_GROUND = 4, TELEPORT_FREEZE = 32, NO_PREDICTION = 64 };
enum { CONTENTS_BODY = 0x2000000, CONTENTS_CORPSE = 0x4000000 }; /* only shots meet corpses */
enum { MASK_WALLS = 3, MASK_MOVEMENT = 0x2010003 };
enum { SOLID_NOT, SOLID_TRIGGER, SOLID_BOX };
enum { STAT_HEALTH = 1, STAT_AMMUNITION = 3, STAT_ARMOUR = 5, STAT_PICKUP = 8, STAT_FRAGS = 14 };
enum { EFFECT_GIB = 2, TO_VISIBLE = 2, HIDDEN = 1, STATUS_BAR = 5, ITEM_CHANNEL = 3 };
enum { MAX_MODELS = 256, MAX_LEVEL_EDICTS = 1024, EYE_HEIGHT = 22, CROUCHED_EYE_HEIGHT = -2 };
enum { LAYOUT = 4 }; /* the first byte of a message that holds the game's scoreboard */
enum { FIRST_SKIN = 1312, MAX_STATUS_BAR = 1024 }; /* among the strings that clients are sent */

/* Places in the inventory. */
enum { BODY_ARMOUR = 1, COMBAT_ARMOUR, JACKET_ARMOUR, POWER_SCREEN = 5, POWER_SHIELD };
enum { FIRST_WEAPON = 7, SHOTGUN, SUPER_SHOTGUN, MACHINEGUN, CHAINGUN, RAILGUN = 16, LAST_WEAPON };

/* The first two bytes of a message that shows an explosion. */
enum { TEMPORARY_ENTITY = 3 };
enum { EXPLOSION = 5, ROCKET_EXPLOSION = 7, GRENADE_EXPLOSION = 8 };
enum { ROCKET_IN_WATER = 17, GRENADE_IN_WATER = 18, BFG_EXPLOSION = 21 };

typedef struct {
    int move_type;
    int16_t origin[3], velocity[3]; /* in eighths of a unit */
    uint8_t flags, timer;
    int16_t gravity, delta_angles[3];
    vec3 view_angles, view_offset, kick_angles, gun_angles, gun_offset;
    int gun_model, gun_frame;
    char unused[24];
    int16_t stats[32];
} PlayerState;

typedef struct Edict {
    int number;
    vec3 origin, angles, old_origin;
    int model;
    char unused1[16];
    int skin; /* a player's has his weapon in the second byte */
    unsigned effects;
    char unused2[16];
    PlayerState *player;
    int in_use;
    char links[100]; /* the engine's own record of where it is */
    int server_flags;
    vec3 mins, maxs;
    char unused3[36];
    int solid, clip_mask;
    struct Edict *owner;
} Edict;

typedef struct {
    uint8_t milliseconds, buttons;
    int16_t angles[3], forward, side, up;
    uint8_t impulse, light;
} Input;

typedef struct {
    int all_solid, start_solid;
    float fraction;
    vec3 end, normal;
    char unused[28];
    Edict *hit;
} Trace;

typedef struct {
    char unused[32];
    float value;
} Cvar;

typedef struct {
    void (*broadcast)(int level, const char *format, ...);
    void (*log_print)(const char *format, ...);
    void (*print)(Edict *, int level, const char *format, ...);
    void (*centre_print)(Edict *, const char *format, ...);
    void (*sound)(Edict *, int channel, int index, float volume, float fade, float delay);
    unused_call unused1;
    void (*set_string)(int index, const char *);
    unused_call error;
    int (*model_index)(const char *);
    unused_call unused2[2];
    void (*set_model)(Edict *, const char *);
    Trace (*trace)(const float *start, const float *mins, const float *maxs, const float *end,
                   Edict *skip, int mask);
    unused_call unused3[5];
    void (*link)(Edict *);
    void (*unlink)(Edict *);
    unused_call unused4[2];
    void (*multicast)(const float *origin, int scope);
    void (*unicast)(Edict *, int reliable);
    unused_call unused5;
    void (*write_byte)(int);
    void (*write_short)(int);
    unused_call unused6[6];
    void *(*allocate)(int size, int tag);
    unused_call unused7[2];
    Cvar *(*cvar)(const char *name, const char *fallback, int flags);
    unused_call unused8[2];
    int (*argc)(void);
    char *(*argv)(int);
    char *(*args)(void);
    unused_call unused9[2];
} Engine;

typedef struct {
    int version;
    unused_call unused1;
    void (*shutdown)(void);
    void (*spawn_entities)(const char *map, char *entities, const char *spawn_point);
    unused_call unused2[4];
    int (*connect)(Edict *, char *userinfo);
    void (*begin)(Edict *);
    unused_call unused3;
    void (*disconnect)(Edict *);
    void (*command)(Edict *);
    void (*think)(Edict *, Input *);
    void (*run_frame)(void);
    void (*server_command)(void);
    char *edicts;
    int edict_size, edict_count, edict_limit;
} Game;

_Static_assert(sizeof(void *) == 8, "the layout is that of 64-bit builds");
_Static_assert(sizeof(PlayerState) == 184 && sizeof(Input) == 16 && sizeof(Trace) == 72, "sizes");
_Static_assert(offsetof(Edict, player) == 88 && offsetof(Edict, server_flags) == 200, "edict");
_Static_assert(sizeof(Edict) == 280 && sizeof(Engine) == 352 && sizeof(Game) == 152, "tables");
_Static_assert(offsetof(Engine, trace) == 96 && offsetof(Engine, cvar) == 288, "imports");
