# Plain opening questions on subjects that have no dossier. Model-written and model-labelled.
# Like an encyclopedia, the articles never say that a chemist is human, or a violin lifeless.
- name: Marie Curie
  category: person
  description: A pioneer of research on radioactivity.
  article: |
    Maria Salomea Skłodowska-Curie (7 November 1867 – 4 July 1934), known as Marie Curie, was a Polish and naturalised French physicist and chemist. She shared the 1903 Nobel Prize in Physics with her husband Pierre Curie and Henri Becquerel, and won the 1911 Nobel Prize in Chemistry for discovering polonium and radium.
    She was born in Warsaw, the youngest child of two teachers. In 1891 she followed her sister to Paris, where she later held a chair at the Sorbonne. During the First World War she organised mobile X-ray units for field hospitals. The President of the United States received her in 1921. She died of aplastic anaemia at a sanatorium in Savoy.
    Several films and plays tell her story, and the actress Greer Garson portrayed her in 1943.
  "yes":
    - Is this a real person?
    - Is the person female?
    - Was this person a woman?
    - Was this person a scientist?
    - Was the person European?
    - Did she win a Nobel Prize?
    - Was she married?
    - Is this person famous?
    - Is it a human?
    - Is this person a historical figure?
  "no":
    - Is the person male?
    - Is this person a fictional character?
    - Was this person a politician?
    - Was this person American?
    - Was the person an actor?
    - Was the person born in Asia?
    - Is this person known for sports?
    - Was this person a military leader?
- name: Pelé
  category: person
  description: A Brazilian footballer who won three World Cups.
  article: |
    Edson Arantes do Nascimento (23 October 1940 – 29 December 2022), better known as Pelé, was a Brazilian professional footballer who played as a forward. Often called the King, he is regarded as one of the greatest players of all time.
    Born in Três Corações, he grew up poor in Bauru and joined Santos at fifteen. He won the World Cup in 1958, 1962 and 1970. European clubs tried in vain to sign him. He ended his career with the New York Cosmos. His mother outlived him.
  "yes":
    - Is the person a man?
    - Is this person an athlete?
    - Is the person known for sports?
    - Is this person from South America?
    - Did he play a team sport?
    - Is this person real?
    - Is the person from the Americas?
  "no":
    - Is this person a woman?
    - Is the person from Europe?
    - Is this person a scientist?
    - Is the person primarily known as a musician?
    - Was this person a monarch?
    - Is this person from the United States?
    - Is the person a writer?
- name: Sherlock Holmes
  category: fictional_character
  description: The detective of Arthur Conan Doyle's stories.
  article: |
    Sherlock Holmes is a fictional detective created by the British author Arthur Conan Doyle. Calling himself a consulting detective, he is known for observation, forensic science and logical reasoning.
    He first appeared in print in 1887, in the novel A Study in Scarlet. Most of his cases are narrated by his friend Dr. John Watson, who shares his rooms at 221B Baker Street, London. He smokes a pipe and plays the violin. In one novel he hunts a spectral hound. His enemy is the criminal Professor Moriarty. He has been portrayed in hundreds of films and television series.
  "yes":
    - Is the character human?
    - Is the character male?
    - Did the character originate in a book?
    - Is the character British?
    - Has the character appeared in movies?
    - Is it fictional?
    - Is the character an adult?
  "no":
    - Is the character an animal?
    - Is the character a villain?
    - Does the character have superpowers?
    - Did the character originate in a video game?
    - Is the character from a comic book?
    - Is this a real person?
    - Is the character female?
- name: Athena
  category: mythological_figure
  description: The Greek goddess of wisdom.
  article: |
    Athena is an ancient Greek goddess associated with wisdom, warfare and handicraft, whom the Romans identified with Minerva. She was the patron of Athens, where the Parthenon is dedicated to her.
    She was said to have sprung fully armed from the head of her father Zeus, and is counted among the Twelve Olympians. Her symbols include the owl and the olive tree. She aided the heroes Perseus, Heracles and Odysseus, and turned Medusa into a monster.
  "yes":
    - Is the figure a deity?
    - Is the figure female?
    - Is this figure from Greek mythology?
    - Is the figure associated with war?
    - Is the figure from a European mythology?
  "no":
    - Is the figure a mortal?
    - Is the figure male?
    - Is the figure from Norse mythology?
    - Is the figure a monster?
    - Is this figure an animal?
    - Is it a real person?
- name: Giraffe
  category: animal
  description: A long-necked African mammal.
  article: |
    The giraffe is a large African hoofed mammal of the genus Giraffa. It is the tallest living terrestrial animal and the largest ruminant, standing up to 5.7 m tall and weighing about a tonne.
    Giraffes inhabit savannahs and woodlands from Chad to South Africa. They browse on leaves, fruits and flowers, chiefly of acacias. Lions and hyenas prey on the calves. Birds called oxpeckers pick ticks from their spotted coats. They are kept in many zoos and often appear in paintings, books and cartoons.
  "yes":
    - Is it alive?
    - Is it an animal?
    - Is it a mammal?
    - Is it bigger than a person?
    - Does it eat plants?
    - Does it have four legs?
    - Does it live on land?
    - Is it a living thing?
    - Is it found in nature?
  "no":
    - Is it man-made?
    - Is it a bird?
    - Can it fly?
    - Does it live in water?
    - Is it a common pet?
    - Is it a plant?
    - Is it a carnivore?
    - Is it a person?
    - Is it fictional?
- name: Violin
  category: thing
  description: A bowed instrument with four strings.
  article: |
    The violin, sometimes called a fiddle, is a wooden string instrument, the smallest and highest-pitched of its family in regular use. It has a hollow body about 35 cm long and four strings, and is held under the chin and played with a bow.
    It took its present form in 16th-century Italy, where the Stradivari and Guarneri families later built prized examples. The top is carved from spruce and the back from maple. Strings were once made of sheep gut, and bows are strung with horsehair. It is prominent in classical and folk music. Electric violins also exist.
  "yes":
    - Is it man-made?
    - Is it a physical object?
    - Is it a musical instrument?
    - Is it made of wood?
    - Can you hold it in your hands?
    - Does it make sound?
    - Is it smaller than a car?
    - Is it an inanimate object?
  "no":
    - Is it alive?
    - Is it an animal?
    - Is it edible?
    - Is it electronic?
    - Is it a vehicle?
    - Is it a place?
    - Is it bigger than a person?
    - Is it an abstract concept?
    - Is it naturally occurring?
- name: Banana
  category: thing
  description: A long yellow fruit.
  article: |
    A banana is an elongated, edible fruit, botanically a berry, produced by large herbaceous plants of the genus Musa. Its soft, starchy flesh is covered by a peel that turns from green to yellow as it ripens.
    Bananas were domesticated in New Guinea and are now grown throughout the tropics. They are eaten raw, fried or baked, and are sweet and rich in potassium. Ships and trucks carry them to market unripe. Fibre from the plant is used for textiles and paper.
  "yes":
    - Is it edible?
    - Is it a food?
    - Does it come from a plant?
    - Is it natural?
    - Is it a physical object?
    - Can it be held in one hand?
    - Is it yellow?
  "no":
    - Is it an animal?
    - Is it man-made?
    - Is it made of metal?
    - Is it a tool?
    - Is it a liquid?
    - Does it use electricity?
    - Is it bigger than a car?
    - Is it a vehicle?
- name: Eiffel Tower
  category: place
  description: An iron tower in Paris.
  article: |
    The Eiffel Tower is a wrought-iron lattice tower on the Champ de Mars in Paris, France. It is named after the engineer Gustave Eiffel, whose company designed and built it for the World's Fair of 1889.
    At 330 m it was the tallest structure in the world until the Chrysler Building in New York was finished. Millions of visitors ride its lifts every year. It has two restaurants. Eiffel kept a small apartment at the top, where he received his guests.
  "yes":
    - Is it a place?
    - Is it man-made?
    - Is it in Europe?
    - Is it a building or structure?
    - Is it made of metal?
    - Is it a tourist attraction?
    - Is it bigger than a house?
    - Is it real?
  "no":
    - Is it alive?
    - Is it a person?
    - Is it in the United States?
    - Is it a natural feature?
    - Is it a country?
    - Is it in Asia?
    - Can you hold it in your hand?
# The weights were not fitted on the subjects from here on.
- name: Frida Kahlo
  category: person
  description: A Mexican painter of self-portraits.
  article: |
    Magdalena Carmen Frida Kahlo y Calderón (6 July 1907 – 13 July 1954) was a Mexican painter known for her many portraits and self-portraits. Drawing on folk culture, she explored identity, gender and class.
    Born to a German father and a mestiza mother, she meant to study medicine until a bus accident left her in lifelong pain. She joined the Communist Party, through which she met her husband, Diego Rivera. He took her to the United States, and she exhibited in New York and Paris. Her life has been the subject of operas and films.
  "yes":
    - Is the person a woman?
    - Was this person an artist?
    - Is this a real person?
    - Was this person from Latin America?
    - Is the person known for the arts?
    - Is this person a historical figure?
  "no":
    - Is this person male?
    - Was this person born in Europe?
    - Was the person a scientist?
    - Was the person a head of state?
    - Is this person primarily known for music?
    - Was this person an athlete?
- name: Donald Duck
  category: fictional_character
  description: Disney's short-tempered cartoon duck.
  article: |
    Donald Fauntleroy Duck is a cartoon character created by The Walt Disney Company. Donald is an anthropomorphic white duck with a yellow-orange bill, who wears a sailor shirt and cap.
    He made his debut in the 1934 animated short The Wise Little Hen. He is known for his barely intelligible speech and his temper. He has since appeared in comic books, television series and video games, often with his friend Mickey Mouse and his girlfriend Daisy.
  "yes":
    - Is the character an animal?
    - Is the character male?
    - Is the character animated?
    - Is it a Disney character?
    - Does the character wear clothes?
    - Is the character a bird?
  "no":
    - Is the character human?
    - Is the character a superhero?
    - Did the character originate in a novel?
    - Is the character from Japan?
    - Is the character a mouse?
    - Is the character real?
- name: Oak
  category: thing
  description: A tree that bears acorns.
  article: |
    An oak is a hardwood tree or shrub in the genus Quercus of the beech family. It has lobed leaves and bears a nut called an acorn.
    Some 500 species grow across the Northern Hemisphere, and many live for centuries and exceed 30 m in height. Oaks support hundreds of kinds of caterpillars, and jays and squirrels spread their acorns. The timber is used for furniture, ships and wine barrels.
  "yes":
    - Is it alive?
    - Is it a plant?
    - Is it found outdoors?
    - Is it bigger than a person?
    - Is it natural?
    - Is it a physical thing?
  "no":
    - Is it an animal?
    - Is it man-made?
    - Is it a piece of furniture?
    - Can it move by itself?
    - Is it made of metal?
    - Is it a vehicle?
- name: Toaster
  category: thing
  description: An appliance that browns bread.
  article: |
    A toaster is a small electric appliance that uses radiant heat to brown sliced bread. It typically has slots, heating elements of nichrome wire, a timer and a spring that lifts the toast.
    The first electric toaster was made in Scotland in 1893. Most models have a steel or plastic case, stand on a kitchen counter, and draw about a kilowatt. Hotels use larger conveyor models.
  "yes":
    - Is it man-made?
    - Does it use electricity?
    - Is it found in a home?
    - Is it used in the kitchen?
    - Is it a physical object?
    - Is it smaller than a car?
  "no":
    - Is it alive?
    - Is it edible?
    - Is it worn on the body?
    - Is it used for transportation?
    - Is it made of wood?
    - Is it typically found outdoors?
- name: Mount Fuji
  category: place
  description: Japan's highest mountain.
  article: |
    Mount Fuji is an active stratovolcano on the island of Honshu, and at 3,776 m the highest peak in Japan. It last erupted in 1707.
    Its symmetrical cone, snow-capped for five months of the year, can be seen from Tokyo. Shrines stand on its slopes, and hundreds of thousands of people climb it each summer. Hokusai made it the subject of a famous series of prints.
  "yes":
    - Is it a place?
    - Is it natural?
    - Is it in Asia?
    - Is it a mountain?
    - Is it real?
    - Is it larger than a house?
  "no":
    - Is it a city?
    - Is it man-made?
    - Is it alive?
    - Is it in Europe?
    - Is it a body of water?
    - Is it a building?
- name: Emperor penguin
  category: thing
  description: The largest penguin.
  article: |
    The emperor penguin is the tallest and heaviest of living penguins, and is endemic to Antarctica. It stands about 100 cm tall, with black and white plumage.
    Like all penguins it is flightless, with wings stiffened into flippers. It dives for fish, krill and squid. The female lays one egg, which the male incubates through the winter while she returns to the sea. Leopard seals and orcas prey on it.
  "yes":
    - Is it an animal?
    - Is it a living thing?
    - Is it a bird?
    - Can it swim?
    - Does it lay eggs?
    - Does it live in a cold climate?
  "no":
    - Is it a mammal?
    - Can it fly?
    - Is it man-made?
    - Is it a plant?
    - Is it a pet?
    - Is it bigger than a car?
