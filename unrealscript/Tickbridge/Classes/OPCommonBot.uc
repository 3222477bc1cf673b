// A bot with the stock AI switched off. It does only what OPDMGame tells it each frame.
class OPCommonBot extends xBot
    abstract;

const EYE_DEPTH = 6.0;  // below the top of the head

var OPDMGame Game;
var OPParameters Params;
var Pawn Opponent;

function Setup(OPDMGame TheGame)
{
    Game = TheGame;
    Params = Game.Params;
}

// Not the pawn's own EyeHeight, which bobs as it walks.
function vector EyeOf(Pawn Body)
{
    return Body.Location + vect(0,0,1) * (Body.CollisionHeight - EYE_DEPTH);
}

function vector Eye()
{
    return EyeOf(Pawn);
}

// The pawn turns gradually, so directions come from the two positions instead.
function vector Ahead()
{
    local vector Offset;

    Offset = Opponent.Location - Pawn.Location;
    Offset.Z = 0;
    return Normal(Offset);
}

function vector ToTheRight()
{
    return vect(0,0,1) cross Ahead();
}

function Face(Pawn Other)
{
    Opponent = Other;
    Focus = Other;
}

// No weapon is involved, as it would add its own aiming error, delay and fire modes.
// The pawn spawns the rocket, and so becomes its instigator.
function Projectile Launch(vector Aim)
{
    return Pawn.Spawn(class'RocketProj',,, Eye(), rotator(Aim - Eye()));
}

// The ways into the stock planner and its states.
function Restart() {}
function WhatToDoNext(byte CallingByte) {}
function SetCombatTimer() {}
function Startle(Actor Feared) {}

// The choice of an enemy, which needs a squad that these bots do not have.
event SeePlayer(Pawn Seen) {}
event HearNoise(float Loudness, Actor NoiseMaker) {}
function DamageAttitudeTo(Pawn Other, float Damage) {}
function NotifyKilled(Controller Killer, Controller Killed, Pawn KilledPawn) {}

// Built-in dodging.
event ReceiveWarning(Pawn Shooter, float ProjSpeed, vector FireDir) {}
event DelayedWarning() {}
function ReceiveProjectileWarning(Projectile Proj) {}

// Steering.
function SetFall() {}
event NotifyMissedJump() {}

event bool NotifyBump(Actor Other)
{
    return true;
}

event bool NotifyHitWall(vector HitNormal, Actor Wall)
{
    return true;
}

defaultproperties
{
}
