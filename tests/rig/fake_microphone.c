/* An ALSA capture device that plays a raw file, takes one format only, and fails on cue.
 * The control file's first letter is the cue: Gone, Busy, Stalled, or Overflow (once). */
#include <alsa/asoundlib.h>
#include <alsa/pcm_external.h>
#include <sys/timerfd.h>

typedef struct {
    snd_pcm_ioplug_t io;
    char file[512], control[512];
    long rate, channels, bits, speed;
    FILE *samples;
    double started;
    long earlier, delivered; /* frames, before and since the last start */
} microphone;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static int cue(microphone *mic) {
    FILE *control = fopen(mic->control, "r");
    int letter = control ? fgetc(control) : 0;
    if (control) fclose(control);
    return letter;
}

static int start(snd_pcm_ioplug_t *io) {
    microphone *mic = io->private_data;
    if (!mic->samples) mic->samples = fopen(mic->file, "r");
    mic->started = now();
    mic->earlier += mic->delivered;
    mic->delivered = 0;
    return 0;
}

static int stop(snd_pcm_ioplug_t *io) { return 0; }

static snd_pcm_sframes_t pointer(snd_pcm_ioplug_t *io) {
    microphone *mic = io->private_data;
    int letter = cue(mic);
    if (letter == 'G') snd_pcm_ioplug_set_state(io, SND_PCM_STATE_DISCONNECTED);
    if (letter == 'O' && io->state == SND_PCM_STATE_RUNNING) return unlink(mic->control), -EPIPE;
    if (letter == 'G' || letter == 'S' || io->state != SND_PCM_STATE_RUNNING) return io->hw_ptr % io->buffer_size;
    long due = (now() - mic->started) * mic->rate * mic->speed;
    long most = io->appl_ptr + io->buffer_size / 2; /* a slow reader loses nothing */
    return (due < most ? due : most) % io->buffer_size;
}

static snd_pcm_sframes_t transfer(snd_pcm_ioplug_t *io, const snd_pcm_channel_area_t *areas,
                                  snd_pcm_uframes_t offset, snd_pcm_uframes_t frames) {
    microphone *mic = io->private_data;
    size_t size = mic->channels * mic->bits / 8;
    char *to = (char *)areas->addr + offset * size;
    memset(to, 0, frames * size);
    /* With mmap, which `plug` uses, the same frames can be asked for twice. */
    if (mic->samples) fseek(mic->samples, (mic->earlier + io->appl_ptr) * size, SEEK_SET);
    if (mic->samples) fread(to, size, frames, mic->samples);
    mic->delivered = io->appl_ptr + frames;
    return frames;
}

static int revents(snd_pcm_ioplug_t *io, struct pollfd *fds, unsigned count, unsigned short *events) {
    uint64_t ticks;
    read(io->poll_fd, &ticks, sizeof ticks);
    *events = POLLIN;
    return 0;
}

static int finish(snd_pcm_ioplug_t *io) {
    microphone *mic = io->private_data;
    if (mic->samples) fclose(mic->samples);
    close(io->poll_fd);
    free(mic);
    return 0;
}

static const snd_pcm_ioplug_callback_t callbacks = {
    .start = start, .stop = stop, .pointer = pointer, .transfer = transfer, .poll_revents = revents, .close = finish};

static void text(snd_config_t *conf, const char *key, char *to) {
    const char *value;
    snd_config_search(conf, key, &conf);
    snd_config_get_string(conf, &value);
    snprintf(to, 512, "%s", value);
}

static long number(snd_config_t *conf, const char *key) {
    long value;
    snd_config_search(conf, key, &conf);
    snd_config_get_integer(conf, &value);
    return value;
}

SND_PCM_PLUGIN_DEFINE_FUNC(fake) {
    microphone *mic = calloc(1, sizeof *mic);
    text(conf, "file", mic->file), text(conf, "control", mic->control);
    mic->rate = number(conf, "rate"), mic->channels = number(conf, "channels");
    mic->bits = number(conf, "bits"), mic->speed = number(conf, "speed");
    int letter = cue(mic);
    if (stream != SND_PCM_STREAM_CAPTURE || letter == 'G' || letter == 'B') return free(mic), letter == 'B' ? -EBUSY : -ENODEV;
    struct itimerspec tick = {{0, 2000000}, {0, 2000000}};
    mic->io = (snd_pcm_ioplug_t){.version = SND_PCM_IOPLUG_VERSION, .name = "fake", .callback = &callbacks,
        .private_data = mic, .poll_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK), .poll_events = POLLIN};
    timerfd_settime(mic->io.poll_fd, 0, &tick, NULL);
    int error = snd_pcm_ioplug_create(&mic->io, name, stream, mode);
    if (error < 0) return error;
    unsigned access[] = {SND_PCM_ACCESS_RW_INTERLEAVED, SND_PCM_ACCESS_MMAP_INTERLEAVED};
    unsigned format = mic->bits == 32 ? SND_PCM_FORMAT_S32_LE : SND_PCM_FORMAT_S16_LE;
    snd_pcm_ioplug_set_param_list(&mic->io, SND_PCM_IOPLUG_HW_ACCESS, 2, access);
    snd_pcm_ioplug_set_param_list(&mic->io, SND_PCM_IOPLUG_HW_FORMAT, 1, &format);
    snd_pcm_ioplug_set_param_minmax(&mic->io, SND_PCM_IOPLUG_HW_CHANNELS, mic->channels, mic->channels);
    snd_pcm_ioplug_set_param_minmax(&mic->io, SND_PCM_IOPLUG_HW_RATE, mic->rate, mic->rate);
    snd_pcm_ioplug_set_param_minmax(&mic->io, SND_PCM_IOPLUG_HW_PERIOD_BYTES, 128, 1 << 18);
    snd_pcm_ioplug_set_param_minmax(&mic->io, SND_PCM_IOPLUG_HW_PERIODS, 2, 256);
    *pcmp = mic->io.pcm;
    return 0;
}
SND_PCM_PLUGIN_SYMBOL(fake);
