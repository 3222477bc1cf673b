/* What the shim and Python say to each other; wire.py holds the same records.

   A message is a 32-bit length and that many bytes, in the machine's byte order. A request is a
   row of orders, each a header and a payload. Only the last may be one with an answer:
   TRACE, or LOOK, STEP or SHOW, which give a frame. */

enum { JOIN, LEAVE, COMMAND, PLACE, MOVE, FOLLOW, PRINT, PROP, HUD, IDLE, TRACE, LOOK, STEP, SHOW };

typedef struct {
    int32_t kind, subject, size;
} Order;

typedef struct {
    vec3 origin;
    float pitch, yaw;
} Place;

typedef struct {
    float pitch, yaw, forward, side, up;
    int32_t buttons;
} Move;

typedef struct {
    int32_t target;
    float distance;
} Follow;

typedef struct {
    vec3 origin;
    char model[];
} Prop;

typedef struct {
    vec3 start, end;
    int32_t skip;
} Segment;

typedef struct {
    vec3 mins, maxs;
    int32_t mask;
    Segment segments[];
} Traces;

typedef struct {
    float fraction, normal_z;
    int32_t player, stuck, model;
} Hit;

/* A frame is the number of players, then the players, then the rockets. */
typedef struct {
    int32_t slot, life;
    vec3 origin, velocity;
    float pitch, yaw;
    int32_t health;
    uint8_t on_ground, crouched, dead, human, spectator, padding[3];
} PlayerReport;

typedef struct {
    int32_t id, owner;
    vec3 origin, velocity;
} RocketReport;
