// Has the learner stand, walk, brake, jump and be shot at, and measures each.
// The launcher puts the mock through the same, in bridge/ut2004/selftest/physics.py.
class OPPhysicsTrial extends Info;

const STANDING = 0;
const WALKING = 1;
const BRAKING = 2;
const JUMPING = 3;
const FIRST_SHOT = 4;  // a level one; then one for each of Shorts; then one that pushes
const LAST_SHOT = 10;

const SPELL = 0.5;         // seconds of standing, walking and braking
const LONGEST_STAGE = 2.5;

var OPSelfTest Game;
var OPBot Learner;
var int Shorts[5];  // how far before the learner each shot meets the floor

var int Stage;
var float Elapsed;
var vector Origin;  // where the learner began the stage
var float Peak;
var Projectile Rocket;
var vector FirstSeen;  // where and when, since its first frame may be that of its launch
var float FirstSeenAt;
var float RocketSpeed;
var float Lowest;   // that any rocket flew, above the floor

function Setup(OPSelfTest TheGame)
{
    Game = TheGame;
    Learner = Game.Learner;
    Learner.Face(Game.Attacker.Pawn);
}

// Returns false when it is over.
function bool Advance(float DeltaTime)
{
    Elapsed += DeltaTime;
    if (IsStageOver())
    {
        MeasureStage();
        if (Stage == LAST_SHOT || Game.Arena.HasSunk(Learner.Pawn))
            return false;
        Stage++;
        StartStage();
    }
    Learner.Perform(0);
    return true;
}

function bool IsStageOver()
{
    if (Stage < JUMPING)
        return Elapsed >= SPELL;
    if (Elapsed > LONGEST_STAGE)
        return true;
    if (Stage == JUMPING)
    {
        Learner.Obey("idle");
        Peak = FMax(Peak, Learner.Pawn.Location.Z - Origin.Z);
        return Peak > 0 && Learner.Pawn.Physics == PHYS_Walking;
    }
    if (Rocket == None || Rocket.bDeleteMe)
        return Stage < LAST_SHOT;
    Lowest = FMin(Lowest, Rocket.Location.Z - Game.Arena.LearnerSpot.Z);
    if (FirstSeenAt == 0)
    {
        FirstSeen = Rocket.Location;
        FirstSeenAt = Elapsed;
    }
    else if (Stage == FIRST_SHOT)
        RocketSpeed = VSize(Rocket.Location - FirstSeen) / (Elapsed - FirstSeenAt);
    return false;
}

function StartStage()
{
    local vector Aim;

    Elapsed = 0;
    Learner.Obey("idle");
    if (Stage == WALKING)
        Learner.Obey("forward");
    else if (Stage == JUMPING)
        Learner.Obey("jump");
    else if (Stage >= FIRST_SHOT)
    {
        Game.ResetPositions();
        Game.Params.bKnockBack = Stage == LAST_SHOT;
        Learner.Wounds = 0;
        Aim = Learner.Eye();
        if (Stage > FIRST_SHOT && Stage < LAST_SHOT)
            Aim = Game.Arena.LearnerSpot + Learner.Ahead() * Shorts[Stage - FIRST_SHOT - 1];
        Rocket = Game.AttackerBot.Launch(Aim);
    }
    Origin = Learner.Pawn.Location;
}

function MeasureStage()
{
    local Pawn Body;
    local float Moved;

    Body = Learner.Pawn;
    Moved = VSize(Body.Location - Origin);
    if (Stage == STANDING)
        Game.Measure("feet", Body.Location.Z - Body.CollisionHeight - Game.Arena.LearnerSpot.Z);
    else if (Stage == WALKING)
    {
        Game.Measure("speed", VSize(Body.Velocity));
        // Less what the last frame ran over.
        Game.Measure("walk", Moved - VSize(Body.Velocity) * (Elapsed - SPELL));
    }
    else if (Stage == BRAKING)
        Game.Measure("brake", Moved);
    else if (Stage == JUMPING)
    {
        Game.Measure("jump", Peak);
        Game.Measure("airtime", Elapsed);
    }
    else if (Stage == FIRST_SHOT)
    {
        Game.Measure("rocket", RocketSpeed);
        Game.Measure("damage", Learner.Wounds);
    }
    else if (Stage < LAST_SHOT)
        Game.Measure("damage" $ Shorts[Stage - FIRST_SHOT - 1], Learner.Wounds);
    else
    {
        Game.Measure("push", Moved);
        Game.Measure("lowest", Lowest);
    }
}

defaultproperties
{
    Shorts(0)=60
    Shorts(1)=120
    Shorts(2)=180
    Shorts(3)=210
    Shorts(4)=260
}
