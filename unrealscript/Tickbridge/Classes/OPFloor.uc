// An invisible disc that carries pawns and stops rockets.
class OPFloor extends Actor;

defaultproperties
{
    DrawType=DT_None
    CollisionHeight=16.0
    bCollideActors=True
    bBlockActors=True
    bWorldGeometry=True
    bUseCylinderCollision=True
    bAlwaysRelevant=True
    bGameRelevant=True
}
