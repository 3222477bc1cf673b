// Sets the game's speed: as asked, or lower, so that a frame is shorter than the control period.
class OPPacer extends Info;

const FASTEST = 80.0;  // times the period: the speed-up that 120 frames a second allow
const SLOWEST = 0.1;
const SHARE = 0.66;    // of the period, which a frame should take at most
const REVIEW_EVERY = 1.0;  // real seconds

var OPDMGame Game;
var float Period;
var float Wanted;
var float Reported;  // the lowest speed that has been announced
var float SinceReview;
var float LongestFrame;

function Setup(OPDMGame TheGame, float PeriodSeconds)
{
    Game = TheGame;
    Period = PeriodSeconds;
    Wanted = FMin(Game.Params.Speedup, FMax(1, FASTEST * Period));
    Reported = Wanted;
    // SetGameSpeed would run a tenth faster than asked, and save the speed to the ini file.
    Level.TimeDilation = Wanted;
    if (Wanted < Game.Params.Speedup - 0.01)
        Game.Announce("note", "The speed is held to" @ Wanted $ ", the most for this controller.");
}

// A frame that outlasts the period lowers the speed at once. It rises again as frames shorten.
function NoteFrame(float RealSeconds)
{
    local float Possible;

    SinceReview += RealSeconds;
    LongestFrame = FMax(LongestFrame, RealSeconds);
    Possible = FMin(Wanted, FMax(SLOWEST, SHARE * Period / LongestFrame));
    if (RealSeconds * Level.TimeDilation > Period)
        SlowTo(Possible);
    else if (SinceReview > REVIEW_EVERY)
        Level.TimeDilation = FMax(Level.TimeDilation, Possible);
    else
        return;
    SinceReview = 0;
    LongestFrame = 0;
}

function SlowTo(float Pace)
{
    Level.TimeDilation = Pace;
    if (Pace > 0.8 * Reported)
        return;
    Reported = Pace;
    Game.Announce("note", "A frame took" @ int(1000 * LongestFrame + 0.5)
        @ "ms, so the speed is lowered to" @ Pace @ "while that lasts, to keep the period.");
}

defaultproperties
{
}
