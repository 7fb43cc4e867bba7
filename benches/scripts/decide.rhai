// The logic of decide.txt. Its lasting variables and the game's state are in the scope.
fn percent(part, whole) {
    if whole <= 0 { return 0; }
    part * 100 / whole
}

fn in_range(distance, near, far) {
    distance >= near && distance <= far
}

fn threat_of(count, distance, stars) {
    let score = count * 3 + stars;
    if distance < 8 { score *= 2; } else if distance > 20 { score /= 2; }
    score
}

if loc_loop { laps += 1; potions = 0; }
if cooldown > 0 { cooldown -= 1; }

if hp < last_hp { hurt += last_hp - hp; } else if hurt > 0 { hurt -= 1; }
last_hp = hp;

let health = percent(hp, maxhp);
let threat = threat_of(foe_count, foe_distance, loc_stars);
for i in 1..=3 {
    if foe_count > i * 2 { threat += i; }
}

if health < 30 && potions < 2 {
    command("activate", "potion");
    potions += 1;
} else if health < 50 && hurt > 12 && cooldown == 0 {
    command("activate", "L");
    cooldown = 45;
}

if foe_count == 0 {
    idle += 1;
    stance = "walk";
} else if foe.contains("boss") || threat > 30 {
    idle = 0;
    stance = "guard";
} else {
    idle = 0;
    stance = "fight";
}

if stance == "walk" {
    if pickup_distance < 10 {
        command("equipL", "star stone");
    } else if health < 100 {
        command("equipL", "ouroboros");
    } else {
        command("equipL", "triskelion");
    }
    command("equipR", "compound shield");
} else if loc.contains("caves") {
    if foe.contains("boss") {
        if in_range(foe_distance, 11, 16) {
            command("equipR", "dashing shield");
        } else {
            command("equip", "heavy hammer");
        }
    } else if foe.contains("flying") {
        command("equip", "repeating crossbow");
    } else {
        command("loadout", "1");
    }
} else if loc.contains("halls") {
    if !foe.contains("immune_to_physical") && foe_armor > 0 {
        command("equip", "heavy hammer");
    } else {
        command("equipL", "vigor wand");
        command("equipR", "poison wand");
    }
} else if loc.contains("mine") {
    if foe.contains("fire") && in_range(foe_distance, 0, 6) {
        command("equipL", "ice sword");
        command("equipR", "ice shield");
    } else if foe_distance > 6 {
        command("equip", "ice crossbow");
    } else {
        command("loadout", "2");
    }
} else {
    command("loadout", "3");
}

if stance == "guard" && armor < 2 && cooldown == 0 {
    command("activate", "R");
    cooldown = 30;
}
if time % 30 == 0 {
    command(">", `Lap ${laps}, health ${health}, threat ${threat}`);
}
