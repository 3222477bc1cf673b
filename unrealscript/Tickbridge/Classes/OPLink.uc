// One TCP connection that carries lines, or a listener for such. It is polled, since the engine's
// events are not raised on every patch.
class OPLink extends TcpLink;

const LINGER = 5.0;  // real seconds that the engine gets to close the socket

var int DaemonPort;
var int BoundPort;
var string Inbox;   // received, and not yet taken as a line
var string Outbox;  // not yet accepted by the socket
var float Waited;   // real seconds, counted by OPConnector
var bool bHungUp;

var string LastStep;
var int StepError;
var bool bStepFailed;

function Connect(string HostName, int HostPort)
{
    UseText();
    DaemonPort = HostPort;
    NoteStep("Resolve", true);
    Resolve(HostName);
}

event ResolveFailed()
{
    NoteStep("Resolve", false);
}

event Resolved(IpAddr Address)
{
    Address.Port = DaemonPort;
    if (!bHungUp && NoteStep("BindPort", BindPort() != 0))
        NoteStep("Open", Open(Address));
}

// For each caller the engine spawns a link, with this one as its owner.
function bool AwaitCallers()
{
    UseText();
    AcceptClass = class'OPLink';
    BoundPort = BindPort();
    return NoteStep("BindPort", BoundPort != 0) && NoteStep("Listen", Listen());
}

// The engine ignores defaultproperties for these two.
function UseText()
{
    LinkMode = MODE_Text;
    ReceiveMode = RMODE_Event;
}

function bool NoteStep(string Step, bool bSucceeded)
{
    LastStep = Step;
    StepError = GetLastError();
    bStepFailed = !bSucceeded;
    return bSucceeded;
}

function string Describe()
{
    return "step" @ LastStep $ ", state" @ GetPropertyText("LinkState") $ ", error" @ StepError;
}

// Closing takes the engine some frames, and the link must outlive them.
function HangUp()
{
    if (bHungUp)
        return;
    bHungUp = true;
    LifeSpan = LINGER * Level.TimeDilation;
    Close();
}

event Closed()
{
    if (bHungUp)
        Destroy();
    else
        StepError = GetLastError();
}

// A refused connection may raise no event, so the state is all that can be trusted.
function bool IsUp()
{
    return LinkState == STATE_Connected;
}

function SendLine(string Line)
{
    Outbox $= Line $ Chr(10);
    SendRest();
}

function SendRest()
{
    if (Outbox != "" && IsUp())
        Outbox = Mid(Outbox, Max(SendText(Outbox), 0));
}

event ReceivedText(string Text)
{
    if (!bHungUp)
        Inbox $= Text;
}

function Exchange()
{
    local string Text;

    SendRest();
    if (IsUp() && ReadText(Text) > 0)
        Inbox $= Text;
}

// The event comes in the next frame at best, and in a fast game that is most of a tick.
// Script has no blocking read, so this asks the socket a bounded number of times.
function AwaitLine(int Polls)
{
    while (Polls > 0 && !HasLine() && IsUp())
    {
        Exchange();
        Polls--;
    }
}

function bool HasLine()
{
    return InStr(Inbox, Chr(10)) >= 0;
}

function bool TakeLine(out string Line)
{
    local int LineEnd;

    LineEnd = InStr(Inbox, Chr(10));
    if (LineEnd < 0)
        return false;
    Line = Left(Inbox, LineEnd);
    Inbox = Mid(Inbox, LineEnd + 1);
    return true;
}

defaultproperties
{
}
