// One TCP connection that carries lines. OPSession polls it, and replaces it when it breaks.
class OPLink extends TcpLink;

var int DaemonPort;
var string Inbox;   // received, and not yet taken as a line
var string Outbox;  // not yet accepted by the socket

function Connect(string HostName, int HostPort)
{
    // The engine ignores defaultproperties for these two.
    LinkMode = MODE_Text;
    ReceiveMode = RMODE_Event;
    DaemonPort = HostPort;
    Resolve(HostName);
}

event Resolved(IpAddr Address)
{
    Address.Port = DaemonPort;
    if (BindPort() != 0)
        Open(Address);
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
    Inbox $= Text;
}

// The event comes in the next frame at best, and in a fast game that is most of a tick.
// Script has no blocking read, so this asks the socket a bounded number of times.
function AwaitLine(int Polls)
{
    local string Text;

    while (Polls > 0 && InStr(Inbox, Chr(10)) < 0 && IsUp())
    {
        SendRest();
        if (ReadText(Text) > 0)
            Inbox $= Text;
        Polls--;
    }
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
