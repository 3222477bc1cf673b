/* The link to Python: shared memory, a pipe on which it wakes us, and a socket on which we wake it.
   When Python is gone, so are we. */

static int bell, channel;
static Shared *shared;
static int32_t in_hand; /* the request that was last taken up */

static void open_channel(void) {
    int memory = atoi(getenv("SHIM_MEMORY"));
    bell = atoi(getenv("SHIM_BELL"));
    channel = atoi(getenv("SHIM_CHANNEL"));
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (shared == MAP_FAILED || lseek(memory, 0, SEEK_END) != sizeof *shared) {
        puts("The shim's memory is not as wire.h describes it.");
        _exit(1);
    }
}

static void ring(void) {
    while (write(channel, "", 1) < 1)
        if (errno != EINTR) _exit(0);
}

static void answer(void) {
    __atomic_store_n(&shared->answered, in_hand, __ATOMIC_RELEASE);
    ring();
}

/* Waits, and says whether the request is new: Python rings again after an interruption. */
static int await_request(void) {
    char byte;
    for (ssize_t count; (count = read(bell, &byte, 1)) < 1;)
        if (count == 0 || errno != EINTR) _exit(0);
    int32_t before = in_hand;
    in_hand = __atomic_load_n(&shared->asked, __ATOMIC_ACQUIRE);
    return in_hand != before;
}
