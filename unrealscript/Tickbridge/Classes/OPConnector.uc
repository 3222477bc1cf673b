// Makes a link in one of two ways: by opening a connection to the daemon, or by listening for the
// launcher, which relays to it. Patch 3374 is reported to break the first way.
class OPConnector extends Info;

// Real seconds.
const OPEN_WITHIN = 2.0;
const CALL_WITHIN = 10.0;
const SECRET_WITHIN = 5.0;
const LONGEST_GREETING = 200;  // characters

var OPDMGame Game;
var OPParameters Params;
var OPLink Attempt;   // the link that is opening or listening, if any
var bool bListening;
var bool bHasWorked;
var string Progress;  // how far the last attempt came

function Setup(OPDMGame TheGame)
{
    Game = TheGame;
    Params = Game.Params;
}

function StartAttempt(bool bListen)
{
    bListening = bListen;
    Attempt = Spawn(class'OPLink');
    if (!bListening)
        Attempt.Connect(Params.DaemonHost, Params.DaemonPort);
    else if (Attempt.AwaitCallers())
        Game.Announce("listening", string(Attempt.BoundPort));
}

// The new link, once it is made. Attempt is None from then on, and also when it has failed.
function OPLink Poll(float RealSeconds)
{
    local OPLink Made;

    Attempt.Waited += RealSeconds;
    Progress = Attempt.Describe();
    if (bListening)
    {
        Made = Admitted(RealSeconds);
        if (Made != None || Attempt.bStepFailed || Attempt.Waited > CALL_WITHIN)
            EndAttempt(Made);
    }
    else if (Attempt.IsUp())
    {
        Made = Attempt;
        Attempt = None;
    }
    else if (Attempt.bStepFailed || Attempt.Waited > OPEN_WITHIN)
        EndAttempt(None);
    bHasWorked = bHasWorked || Made != None;
    return Made;
}

// Anyone on the network may call, and is sent nothing. The launcher's first line holds the secret
// and then the next one, so that none is good twice.
function OPLink Admitted(float RealSeconds)
{
    local OPLink Caller;
    local string Line;

    foreach DynamicActors(class'OPLink', Caller)
    {
        if (Caller.Owner == Attempt && !Caller.bHungUp)
        {
            Caller.Waited += RealSeconds;
            Caller.Exchange();
            if (Caller.TakeLine(Line) && Left(Line, Len(Params.Secret) + 1) == (Params.Secret $ " "))
            {
                Params.Secret = Mid(Line, Len(Params.Secret) + 1);
                return Caller;
            }
            if (Line != "" || Len(Caller.Inbox) > LONGEST_GREETING || Caller.Waited > SECRET_WITHIN)
                Caller.HangUp();
            Line = "";
        }
    }
    return None;
}

function EndAttempt(OPLink Kept)
{
    local OPLink Caller;

    foreach DynamicActors(class'OPLink', Caller)
    {
        if (Caller.Owner == Attempt && Caller != Kept)
            Caller.HangUp();
    }
    Attempt.HangUp();
    Attempt = None;
}

defaultproperties
{
}
