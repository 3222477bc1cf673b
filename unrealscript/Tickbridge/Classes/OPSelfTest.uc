// The game type of "tickbridge ut2004 selftest". It measures and announces; the launcher judges.
class OPSelfTest extends OPDMGame
    CacheExempt;

var OPXml Xml;
var OPPhysicsTrial PhysicsTrial;  // each is None once it is over
var OPLinkTrial LinkTrial;
var int FrameCount;
var float FrameSeconds;

function Proceed(string Problem)
{
    Xml = new class'OPXml';
    Level.TimeDilation = 1;
    Tell("version", Level.EngineVersion);
    Tell("label", Params.Experiment);
    Tell("arena", Problem);
    if (Problem == "")
    {
        PhysicsTrial = Spawn(class'OPPhysicsTrial');
        PhysicsTrial.Setup(Self);
    }
    if (Params.Secret != "")
    {
        LinkTrial = Spawn(class'OPLinkTrial');
        LinkTrial.Setup(Self);
    }
}

// The links come last, so that a fault in the engine's sockets loses nothing else.
event Tick(float DeltaTime)
{
    if (Xml == None || bStopped)
        return;
    if (PhysicsTrial != None)
    {
        FrameCount++;
        FrameSeconds += DeltaTime;
        if (PhysicsTrial.Advance(DeltaTime))
            return;
        PhysicsTrial = None;
        Measure("frames", FrameCount);
        Measure("seconds", FrameSeconds);
    }
    else if (LinkTrial == None)
        Finish("selftest");
    else if (!LinkTrial.Advance(DeltaTime))
        LinkTrial = None;
}

function Tell(string Key, string Text)
{
    Announce("measured", Key $ "=" $ Text);
}

function Measure(string Key, float Amount)
{
    Tell(Key, Xml.Decimal(Amount));
}

defaultproperties
{
    GameName="Tickbridge self-test"
}
