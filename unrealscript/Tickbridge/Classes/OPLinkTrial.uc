// Links to the launcher in each of the two ways, and trades lines until the launcher hangs up.
class OPLinkTrial extends Info;

const ANSWER_WITHIN = 10.0;  // seconds

var OPSelfTest Game;
var OPConnector Connector;
var OPLink Link;
var int WaysTried;
var int Replies;
var int PromptReplies;  // those that came within the frame
var float Quiet;

function Setup(OPSelfTest TheGame)
{
    Game = TheGame;
    Connector = Spawn(class'OPConnector');
    Connector.Setup(Game);
}

// Returns false when it is over.
function bool Advance(float Seconds)
{
    if (Link != None)
        Converse(Seconds);
    else if (Connector.Attempt != None)
    {
        Link = Connector.Poll(Seconds);
        if (Link != None)
            Ask();
        else if (Connector.Attempt == None)
            Conclude(Connector.Progress);
    }
    else if (WaysTried < 2)
        Connector.StartAttempt(WaysTried == 1);
    else
        return false;
    return true;
}

function Ask()
{
    Quiet = 0;
    Link.NoteStep("waiting for a line or the end", true);
    Link.SendLine("ping");
    Link.AwaitLine(Game.Params.Polls);
    PromptReplies += int(Link.HasLine());
}

function Converse(float Seconds)
{
    local string Line;

    Quiet += Seconds;
    Link.Exchange();
    while (Link.TakeLine(Line))
    {
        Replies++;
        Ask();
    }
    if (!Link.IsUp())
        Conclude("");
    else if (Quiet > ANSWER_WITHIN)
        Conclude(Link.Describe());
}

function Conclude(string Problem)
{
    local string Way;

    Way = "open";
    if (Connector.bListening)
        Way = "listen";
    Game.Tell(Way, Problem);
    Game.Measure(Way $ "_replies", Replies);
    Game.Measure(Way $ "_prompt", PromptReplies);
    if (Link != None)
        Link.HangUp();
    Link = None;
    Replies = 0;
    PromptReplies = 0;
    WaysTried++;
}

defaultproperties
{
}
