// The engine's side of the tick protocol. It outlives its links: when one breaks, it opens
// another and resumes the session by name.
class OPSession extends Info;

// Real seconds.
const RETRY_AFTER = 0.25;
const CONNECT_WITHIN = 2.0;
const ANSWER_WITHIN = 10.0;

var OPDMGame Game;
var OPParameters Params;
var OPXml Xml;
var OPLink Link;

var string SessionName;
var bool bGreeted;   // hello has gone out on this link
var bool bWelcomed;  // and has been answered
var bool bLeaving;
var int NextNumber;
var int Unanswered;
var float Quiet;     // real seconds that this link has kept us waiting
var float Outage;    // the same over all links

function Setup(OPDMGame TheGame)
{
    Game = TheGame;
    Params = Game.Params;
    Xml = new class'OPXml';
    SessionName = Params.SessionName;
    OpenLink();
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
    else if (Quiet > RETRY_AFTER)
        OpenLink();

    if (Outage > Params.Timeout)
        Game.Fail("No daemon answered at" @ Params.DaemonHost $ ":" $ Params.DaemonPort
            @ "within" @ int(Params.Timeout) @ "s; start one with: tickbridge serve");
}

function OpenLink()
{
    Quiet = 0;
    Link = Spawn(class'OPLink');
    Link.Connect(Params.DaemonHost, Params.DaemonPort);
}

function TendLink()
{
    Link.SendRest();
    ReadReplies();
    if (!Link.IsUp())
    {
        if (bGreeted || Quiet > CONNECT_WITHIN)
            DropLink();
    }
    else if (!bGreeted)
        SendHello();
    else if (Quiet > ANSWER_WITHIN)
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
    Link.Close();
    Link.Destroy();
    Link = None;
    bGreeted = false;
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
    Line $= Xml.Attribute("token", Params.Token);
    Link.SendLine(Line $ "/>");
    bGreeted = true;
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
    SessionName = Xml.ValueOf(Line, "session");
    if (Params.Seed == "")
        Params.Seed = Xml.ValueOf(Line, "seed");
    if (!Game.bUnderWay)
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
