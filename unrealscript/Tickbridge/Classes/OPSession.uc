// The engine's side of the tick protocol. It outlives its links: when one breaks, it opens
// another and resumes the session by name.
class OPSession extends Info;

// Real seconds.
const RETRY_AFTER = 0.25;
const ANSWER_WITHIN = 10.0;

var OPDMGame Game;
var OPParameters Params;
var OPXml Xml;
var OPConnector Connector;
var OPLink Link;

var string SessionName;
var bool bWelcomed;  // this link's hello has been answered
var bool bLeaving;
var int NextNumber;
var int Unanswered;
var bool bHasSkipped;
var float Quiet;     // real seconds that this link has kept us waiting
var float Outage;    // the same over all links
var string Progress; // how far the last link, or attempt at one, came

function Setup(OPDMGame TheGame)
{
    Game = TheGame;
    Params = Game.Params;
    Xml = new class'OPXml';
    SessionName = Params.SessionName;
    Connector = Spawn(class'OPConnector');
    Connector.Setup(Game);
    Connector.StartAttempt(false);
}

function Update(float RealSeconds)
{
    if (bWelcomed && Unanswered == 0)
    {
        Quiet = 0;
        Outage = 0;
    }
    else
    {
        Quiet += RealSeconds;
        Outage += RealSeconds;
    }

    if (Link != None)
        TendLink();
    else if (Connector.Attempt != None)
        AwaitLink(RealSeconds);
    else if (Quiet > RETRY_AFTER)
        TryAgain();

    if (Outage > Params.Timeout)
        GiveUp();
}

function AwaitLink(float RealSeconds)
{
    Quiet = 0;
    Link = Connector.Poll(RealSeconds);
    Progress = Connector.Progress;
    if (Link != None)
        SendHello();
}

// Until one way has worked, the two take turns, if the launcher allows listening.
function TryAgain()
{
    if (Connector.bHasWorked || Params.Secret == "")
        Connector.StartAttempt(Connector.bListening);
    else
    {
        Game.Announce("unlinked", Progress);
        Connector.StartAttempt(!Connector.bListening);
    }
}

function GiveUp()
{
    if (Link != None)
        Progress = Link.Describe();
    Game.Fail("The link to the daemon at" @ Params.DaemonHost $ ":" $ Params.DaemonPort
        @ "was down for" @ int(Params.Timeout) @ "s (" $ Progress
        $ "). If no daemon runs there, start one with: tickbridge serve");
}

function TendLink()
{
    Link.Exchange();
    ReadReplies();
    if (!Link.IsUp() || Quiet > ANSWER_WITHIN)
        DropLink();
}

function DropLink()
{
    if (bWelcomed)
    {
        Game.Announce("note", "The link to the daemon broke; the experiment waits for it.");
        // Rockets fly on meanwhile. A gap in the numbers tells the daemon not to learn across it.
        NextNumber++;
    }
    Progress = Link.Describe();
    Link.HangUp();
    Link = None;
    bWelcomed = false;
    Unanswered = 0;
    Quiet = 0;
}

function SendHello()
{
    local string Line;

    Line = "<hello version=\"1\" engine=\"ut2004\" bot=\"OPBot\"";
    Line $= Xml.Attribute("experiment", Params.Experiment);
    Line $= Xml.Attribute("session", SessionName);
    Line $= Xml.Attribute("seed", Params.Seed);
    Line $= Xml.Attribute("human", string(int(Params.bHuman)));
    if (!Connector.bListening)  // or else the launcher adds it
        Line $= Xml.Attribute("token", Params.Token);
    Link.SendLine(Line $ "/>");
    Link.NoteStep("hello", true);
}

function SendTick(string Attributes)
{
    Link.SendLine("<tick n=\"" $ NextNumber $ "\"" $ Attributes $ "/>");
    NextNumber++;
    Unanswered++;
    Link.AwaitLine(Params.Polls);
    ReadReplies();
}

function SendBye()
{
    bLeaving = true;
    Link.SendLine("<bye/>");
    Unanswered++;
}

function ReadReplies()
{
    local string Line;

    while (Link.TakeLine(Line))
    {
        if (Xml.IsElement(Line, "action"))
        {
            Unanswered--;
            Quiet = 0;
            Outage = 0;
            if (!bHasSkipped && Xml.ValueOf(Line, "skipped") == "1")
            {
                bHasSkipped = true;
                Game.Announce("note", "The controller is too slow for this speed, and skips ticks.");
            }
            Game.Learner.Obey(Xml.ValueOf(Line, "do"));
        }
        else if (Xml.IsElement(Line, "welcome"))
            ReadWelcome(Line);
        else if (Xml.IsElement(Line, "result"))
            Game.Finish(Line);
        else if (Xml.IsElement(Line, "error"))
            ReadError(Xml.ValueOf(Line, "code"), Xml.TextOf(Line));
    }
}

function ReadWelcome(string Line)
{
    bWelcomed = true;
    Link.NoteStep("tick", true);
    SessionName = Xml.ValueOf(Line, "session");
    if (Params.Seed == "")  // a resumed session's, which brings new shots
        Params.Seed = Xml.ValueOf(Line, "game_seed");
    if (Params.Seed == "")
        Params.Seed = Xml.ValueOf(Line, "seed");
    if (Game.Pacer == None)
        Game.BeginExperiment(float(Xml.ValueOf(Line, "period")));
    else if (Xml.ValueOf(Line, "resumed") != "1")
        Game.Announce("note", "The daemon no longer knew the session, so it starts afresh.");
    if (bLeaving)
        SendBye();
}

// After these two the daemon closes the link and expects us back. Any other error is a refusal,
// or a fault of this package that every later tick would repeat.
function ReadError(string Code, string Sentence)
{
    if (Code != "shutdown" && Code != "idle-timeout")
        Game.Fail("The daemon reports" @ Code $ ":" @ Sentence);
}

defaultproperties
{
}
