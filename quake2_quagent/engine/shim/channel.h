/* The socket to Python. When Python is gone, so are we. */

#include <errno.h>
#include <stdint.h>
#include <unistd.h>

enum { MAX_MESSAGE = 1 << 22 };

static int channel;

static struct {
    uint32_t size;
    char data[MAX_MESSAGE];
} request, reply;

static void *append(size_t size) {
    reply.size += size;
    return reply.data + reply.size - size;
}

static void send_reply(void) {
    for (size_t sent = 0; sent < 4 + reply.size;) {
        ssize_t count = write(channel, (char *)&reply + sent, 4 + reply.size - sent);
        if (count > 0) sent += count;
        else if (errno != EINTR) _exit(0);
    }
    reply.size = 0;
}

static void receive_request(void) {
    for (size_t got = 0; got < 4 || got < 4 + request.size;) {
        ssize_t count = read(channel, (char *)&request + got, sizeof request - got);
        if (count > 0) got += count;
        else if (count == 0 || errno != EINTR) _exit(0);
    }
}
