// Everything that can be set: from [Tickbridge.OPParameters] in the server's ini file, and then
// from the options in its URL. Times are game seconds, and lengths are Unreal units.
class OPParameters extends Object
    config;

var config string DaemonHost;
var config int DaemonPort;
var config string SessionName;
var config string Token;     // never from the URL, which the server logs
var config string Secret;    // the launcher's alone. With one, the game listens if Open fails
var config string Seed;      // text, since it may have 63 bits; if empty, the daemon's
var config float Timeout;    // real seconds without a daemon before the game gives up
var config int Polls;        // how often to look for a reply before the frame goes on
var config float Speedup;    // 1 is real time
var config bool bHuman;      // the first player to join is the attacker

var config string Experiment;  // only a label
var config float Duration;
var config float Interval;   // from one shot to the next
var config float Jitter;     // each shot comes up to this much late
var config int Burst;        // positions are reset after this many intervals
var config float Distance;   // between attacker and learner
var config float Spread;     // the aim is off sideways by up to this much
var config float SpreadZ;    // and up or down by this much
var config float Short;      // unless negative: aim at the floor this far short of the learner
var config float HealAfter;  // unless negative: rockets heal from this time on
var config int LatePenalty;  // changes of health are reported this many ticks late
var config bool bKnockBack;  // a hit pushes the learner

function ReadOptions(GameInfo Game, string Options)
{
    local string Pair, Key, Value;

    while (Game.GrabOption(Options, Pair))
    {
        Game.GetKeyValue(Pair, Key, Value);
        SetOption(Key, Value);
    }
}

function SetOption(string Key, string Value)
{
    if (Key ~= "DaemonHost") DaemonHost = Value;
    else if (Key ~= "DaemonPort") DaemonPort = int(Value);
    else if (Key ~= "SessionName") SessionName = Value;
    else if (Key ~= "Seed") Seed = Value;
    else if (Key ~= "Timeout") Timeout = float(Value);
    else if (Key ~= "Polls") Polls = int(Value);
    else if (Key ~= "Speedup") Speedup = float(Value);
    else if (Key ~= "bHuman") bHuman = bool(Value);
    else if (Key ~= "Experiment") Experiment = Value;
    else if (Key ~= "Duration") Duration = float(Value);
    else if (Key ~= "Interval") Interval = float(Value);
    else if (Key ~= "Jitter") Jitter = float(Value);
    else if (Key ~= "Burst") Burst = int(Value);
    else if (Key ~= "Distance") Distance = float(Value);
    else if (Key ~= "Spread") Spread = float(Value);
    else if (Key ~= "SpreadZ") SpreadZ = float(Value);
    else if (Key ~= "Short") Short = float(Value);
    else if (Key ~= "HealAfter") HealAfter = float(Value);
    else if (Key ~= "LatePenalty") LatePenalty = int(Value);
    else if (Key ~= "bKnockBack") bKnockBack = bool(Value);
}

// What is wrong with the values, or "". Text that is no number reads as zero.
function string Problem()
{
    if (DaemonPort < 1 || DaemonPort > 65535)
        return "DaemonPort must be from 1 to 65535.";
    if (Speedup < 0.1)
        return "Speedup must be at least 0.1.";
    if (Duration < 1 || Duration > 1000000)
        return "Duration must be from 1 to 1000000.";
    if (Interval < 0.25 || Interval > 3600)
        return "Interval must be from 0.25 to 3600.";
    if (Jitter < 0 || Jitter > Interval)
        return "Jitter must be from 0 to Interval.";
    if (Burst < 1)
        return "Burst must be at least 1.";
    if (Distance < 200 || Distance <= Short)
        return "Distance must be at least 200, and more than Short.";
    if (LatePenalty < 0)
        return "LatePenalty must not be negative.";
    return "";
}

// The experiment's clock counts whole milliseconds, as a float would drift within an hour.
function int Milliseconds(float Seconds)
{
    return int(Seconds * 1000 + 0.5);
}

defaultproperties
{
    DaemonHost="127.0.0.1"
    DaemonPort=3400
    Timeout=60.0
    Polls=2000
    Speedup=1.0
    Experiment="direct"
    Duration=120.0
    Interval=5.0
    Jitter=0.25
    Burst=4
    Distance=1350.0
    Short=-1.0
    HealAfter=-1.0
}
