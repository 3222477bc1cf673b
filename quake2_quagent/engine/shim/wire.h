/* The memory that the shim shares with Python; wire.py describes the same records.

   Python writes a row of orders, each a header and a payload, raises `asked` and sends a byte. The
   shim obeys, sets `answered` to match and sends a byte back. Only the last order may be one with
   an answer: TRACE, which fills in hits, or LOOK, STEP or SHOW, which fill in a frame. */

enum {
    JOIN, LEAVE, REVIVE, COMMAND, PLACE, FOLLOW, PRINT, /* the subject is a player's slot */
    PROP, HUD, SPAWN, REMOVE, RESTORE, IDLE, TRACE, LOOK, STEP, SHOW,
};

enum {
    MAX_SLOTS = 256,
    MAX_EDICTS = 4096,
    MAX_EXPLOSIONS = 256,
    MAX_ROOMS = 256,
    MAX_KINDS = 64,
    MAX_RAYS = 1 << 14,
    MAX_HITS = 1 << 20,
    MAX_ORDER_BYTES = 1 << 22,
    INVENTORY = 28,
};

enum { KIND_NOTHING, KIND_EXPLOSION = 41, KIND_WALL, KIND_PLAYER };
enum { MASK_THINGS = 0x40000000 }; /* ours: the engine's traces pass through items and projectiles */

typedef struct {
    int32_t kind, subject, size;
} Order;

typedef struct {
    vec3 origin;
    float pitch, yaw;
} Place;

typedef struct {
    int32_t target;
    float distance;
} Follow;

typedef struct {
    vec3 origin;
    char name[]; /* a prop's model, or an item's class */
} Named;

typedef struct {
    vec3 mins, maxs;
} Box;

typedef struct {
    vec3 start, end;
    int32_t skip;
} Segment;

typedef struct {
    Box box;
    int32_t mask;
    Segment segments[];
} Traces;

typedef struct {
    float pitch, yaw, forward, side, up;
    int32_t buttons, weapon;
} Move;

typedef struct {
    int32_t room, index, watching;
} Seat;

typedef struct {
    float forward, right, up;
    int32_t mask, tilts;
} Ray;

typedef struct {
    float fraction, normal_z;
    int16_t player, model;
    uint8_t kind, stuck;
} Hit;

typedef struct {
    int32_t slot, life;
    vec3 origin, velocity;
    float pitch, yaw;
    int32_t health;
    uint8_t on_ground, crouched, dead, human, spectator, padding[3];
    int32_t frags, armour, weapon, ammunition;
    int32_t gun_frame, attacker, pickups;
    uint32_t seen_by;
    int16_t inventory[INVENTORY];
} PlayerReport;

typedef struct {
    int32_t id, owner;
    vec3 origin, velocity;
    int32_t kind, present, room;
    uint32_t seen_by;
} ThingReport;

typedef struct {
    int32_t asked, answered, order_bytes, player_count, thing_count;
    int32_t room_count, seat_count, ray_count;

    /* Python's to write. */
    Move moves[MAX_SLOTS + 1];
    Seat seats[MAX_SLOTS + 1];
    Box rooms[MAX_ROOMS];
    uint8_t sighted[MAX_KINDS];
    Ray rays[MAX_RAYS];
    char orders[MAX_ORDER_BYTES];

    /* The shim's to write. */
    PlayerReport players[MAX_SLOTS];
    ThingReport things[MAX_EDICTS + MAX_EXPLOSIONS];
    Hit hits[MAX_HITS];
} Shared;
