/* The parts of Quake II's game interface (version 3) that the shim touches.
   Everything else is padding, held in place by the assertions at the end. */

#include <stddef.h>
#include <stdint.h>

typedef float vec3[3];
typedef void (*unused_call)(void);

enum { MOVE_NORMAL, MOVE_SPECTATOR, MOVE_DEAD, MOVE_GIBBED, MOVE_FROZEN };
enum { CROUCHED = 1, ON_GROUND = 4, TELEPORT_FREEZE = 32, NO_PREDICTION = 64 };
enum { MASK_WALLS = 3, CONTENTS_BODY = 0x2000000, MASK_MOVEMENT = 0x2010003 };
enum { EFFECT_ROCKET = 0x10, STAT_HEALTH = 1, TO_VISIBLE = 2, HIDDEN = 1, STATUS_BAR = 5 };

typedef struct {
    int move_type;
    int16_t origin[3], velocity[3]; /* in eighths of a unit */
    uint8_t flags, timer;
    int16_t gravity, delta_angles[3];
    vec3 view_angles, view_offset, kick_angles, gun_angles, gun_offset;
    int gun_model;
    char unused[28];
    int16_t stats[32];
} PlayerState;

typedef struct Edict {
    int number;
    vec3 origin, angles, old_origin;
    int model;
    char unused1[20];
    unsigned effects;
    char unused2[16];
    PlayerState *player;
    int in_use;
    char unused3[100];
    int server_flags;
    char unused4[68];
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
    unused_call unused1[2];
    void (*print)(Edict *, int level, const char *format, ...);
    void (*centre_print)(Edict *, const char *format, ...);
    unused_call unused2[2];
    void (*set_string)(int index, const char *);
    unused_call error;
    int (*model_index)(const char *);
    unused_call unused3[3];
    Trace (*trace)(const float *start, const float *mins, const float *maxs, const float *end,
                   Edict *skip, int mask);
    unused_call unused4[5];
    void (*link)(Edict *);
    void (*unlink)(Edict *);
    unused_call unused5[2];
    void (*multicast)(const float *origin, int scope);
    void (*unicast)(Edict *, int reliable);
    unused_call unused6[12];
    Cvar *(*cvar)(const char *name, const char *fallback, int flags);
    unused_call unused7[2];
    int (*argc)(void);
    char *(*argv)(int);
    char *(*args)(void);
    unused_call unused8[2];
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
