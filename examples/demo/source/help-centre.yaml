# Articles in the order of their ids, each with an answer and some ways that customers ask for it.
- title: Choosing a frame size
  text: >-
    The Heron comes in small for riders of 155 to 168 cm, medium for 166 to 180 cm and large for 178
    to 195 cm. Between two sizes, take the smaller for an upright ride or the larger for a longer
    reach. The Wren and the Ox come in one size, and adjust from 150 to 190 cm.
  asked: ["I'm 179 cm, which Heron size should I get?", "Medium or large Heron for someone who is 179 cm?"]
  answer: >-
    At 179 cm either fits. Take the medium if you like to sit upright, or the large if you prefer a
    longer reach $source.
- title: Paying by instalments or through Cycle to Work
  text: >-
    Orders over £500 can be paid in 12 or 24 monthly instalments, subject to a credit check at
    checkout. We also take Cycle to Work certificates: choose that option at checkout to get a quote
    for your employer. We hold the bike for 21 days while the certificate is approved.
  asked: ["Do you take Cycle to Work?", "My employer wants a quote for the cycle to work scheme, how do I get one"]
  answer: >-
    Choose Cycle to Work at checkout and you will get a quote to give to your employer. We hold the
    bike for 21 days while the certificate is approved $source.
- title: Changing or cancelling an order
  text: >-
    You can change the address, colour or size, or cancel, under My orders until the status reads
    Being built. After that our orders team must do it for you. Once a bike has left the warehouse
    its address cannot be changed, but you can refuse the parcel for a full refund.
  asked: ["I put my old address on order $order, can I change it?", "How do I change the colour on $order?"]
  answer: >-
    You can change it yourself under My orders until the status reads Being built $source. If it
    already does, tell me and I will pass it to our orders team.
- title: Theft and the bike's tracker
  text: >-
    If your bike is stolen, open the app and choose Report stolen. That locks the motor and has the
    tracker report every two minutes. Give the police the frame number and the tracking link from
    the app. Do not try to recover the bike yourself. The tracker runs for ten days without the battery.
  asked: ["My bike was stolen from outside the station, what do I do", "Someone has taken my Heron. Can you track it?"]
  answer: >-
    Open the app and choose Report stolen, which locks the motor and starts the tracker. Then give
    the police the frame number and the tracking link. Please do not go after it yourself $source.
- title: Riding and washing in the wet
  text: >-
    The motor, battery and display are sealed against rain and spray, but not against standing in
    water. Wash the bike with a bucket and sponge, with the battery fitted and its charging port
    closed. Never use a pressure washer: it drives water past the seals, which the warranty excludes.
  asked: ["Can I jet wash the bike?", "What's the safe way to wash an Ox?"]
  answer: >-
    Use a bucket and sponge, with the battery fitted and its port closed. A pressure washer forces
    water past the seals, and the warranty does not cover that $source.
- title: Delivery times and tracking
  text: >-
    Bikes in stock arrive in three to five working days in Great Britain, and in five to eight in
    Ireland, Northern Ireland and the islands. We email a tracking link when the courier collects.
    Tracking can stand still for up to 48 hours between depots. Someone must sign for a bike.
  asked:
    - Tracking for $order hasn't moved since yesterday, where is my bike?
    - How long does delivery take? I ordered on Monday, $order
    - When will $order arrive?
  answer: >-
    Bikes usually take three to five working days in Great Britain, or five to eight to Ireland and
    the islands. The tracking link in your email can stand still for 48 hours between depots
    $source. If it stays still for longer, tell me and I will ask our orders team to chase it.
- title: Range in cold weather
  text: >-
    Below 5 °C a battery gives 20 to 30 per cent less range. The loss is not permanent. Store and
    charge the battery indoors, and fit it just before you ride. Soft tyres and the highest
    assistance level cost range too. A Heron does about 55 miles in summer and 40 in winter.
  asked:
    - My range has dropped a lot since the weather turned cold. Is the battery faulty?
    - Only getting 40 miles from my Heron now, it was 55 in summer
    - Why does the battery run down so fast in winter?
  answer: >-
    That is normal in the cold: below 5 °C a battery gives 20 to 30 per cent less, and it recovers
    in spring. Keep and charge it indoors, fit it just before you ride, and check your tyres $source.
- title: Returns and refunds
  text: >-
    You can return a bike within 30 days of delivery if it has done under 50 miles. Start under My
    orders, and we will book a free collection. The bike must travel in its box; a new box costs
    £25. We refund to the original payment method within five working days of inspecting it.
  asked:
    - The bike is too big for me, can I send it back? Order $order
    - How do I return $order? I've ridden it about 10 miles
    - What is your returns policy on bikes?
  answer: >-
    You can return it within 30 days of delivery if it has done under 50 miles. Start under My
    orders and we will collect it free, in its box. The refund follows within five working days of
    our inspection $source.
- title: Error codes on the display
  text: >-
    E07 means that the motor cable is loose: switch off, and push its plug together until the arrows
    meet. E21 means that the speed sensor cannot see its magnet: turn the spoke magnet to face the
    sensor. E30 is a battery contact fault: remove the battery, dry the contacts and refit it.
  asked: ["Display shows E21 and the motor cuts out", "What does error code E21 mean?", "Getting E21 after fixing a puncture"]
  answer: >-
    E21 means that the speed sensor cannot see its magnet. Turn the magnet on the spoke until it
    faces the sensor $source. If the code stays, tell me and I will pass it to our workshop.
- title: The battery will not charge
  text: >-
    Plug the charger into the battery first, then into the wall. Red means charging, and green means
    full or not connected. A battery colder than 0 °C refuses to charge until it has warmed up. One
    left empty for weeks goes to sleep: hold its button for ten seconds to wake it.
  asked: ["Charger light stays green but the battery is empty", "Battery won't charge after a month in the shed"]
  answer: >-
    It is probably cold or asleep. Let it warm up indoors, hold its button for ten seconds, then
    plug the charger into the battery before the wall. The light should turn red $source.
- title: What the warranty covers
  text: >-
    The frame is covered for five years, and the motor, display and battery for two. A battery is
    replaced if it holds under 70 per cent of its capacity in that time. Tyres, pads, chains and
    belts wear out and are not covered. The warranty passes to a new owner with the receipt.
  asked: ["How long is the battery warranty?", "If I buy a Wren second hand is the battery still under warranty?"]
  answer: >-
    The battery is covered for two years, and is replaced if it falls under 70 per cent of its
    capacity. The warranty passes to a new owner with the receipt $source.
- title: Pairing the app
  text: >-
    Switch the bike on, and hold the plus and minus buttons until the display shows PAIR. Choose Add
    a bike in the app, not in the phone's Bluetooth settings. A bike pairs with one account at a
    time, so an earlier owner must remove it first. Android needs the Nearby devices permission.
  asked: ["The app can't find my bike", "How do I pair the bike with my new phone?"]
  answer: >-
    Hold plus and minus until the display shows PAIR, then choose Add a bike in the app rather than
    in your Bluetooth settings. On Android, allow Nearby devices $source.
- title: Servicing
  text: >-
    The first service is free at any partner workshop, and is due after 200 miles or three months.
    Book it in the app. After that, have the bike serviced every 1,500 miles or once a year. Replace
    brake pads when under 1 mm of lining is left, and keep tyres at the pressure on their sidewall.
  asked: ["When is the first service due?", "Do I have to pay for the first service, and where do I book?"]
  answer: >-
    It is due after 200 miles or three months, and is free at any partner workshop. You can book it
    in the app $source.
- title: Carrying children
  text: >-
    The Ox takes two child seats on its rack, or a bench with a hoop for children over six. Wheel
    guards must be fitted. The Heron takes one rack seat for a child of up to 22 kg. The Wren takes
    no seat or trailer. Never leave a child on a bike that is resting on its stand.
  asked: ["Can I fit a child seat to the Heron?", "Which bike can carry two children?"]
  answer: >-
    The Heron takes one rack seat, for a child of up to 22 kg. For two children you need the Ox,
    with its wheel guards fitted $source.
- title: Trains, cars and planes
  text: >-
    A folded Wren travels as luggage on most trains, though some operators restrict electric bikes,
    so check first. On a car, use a towbar rack rated for the bike's weight, and carry the battery
    inside. Airlines do not accept batteries of this size in the hold or in the cabin.
  asked: ["Can I take my Wren on a plane?", "Is the battery allowed on a flight?"]
  answer: >-
    Not with its battery: airlines do not accept one of this size in the hold or the cabin $source.
