{
  const FIRST_CARDS = 12;
  const classChoice = byId('gallery-class');
  let kind = data.cards.length ? data.cards[0].kind : 0;
  let showAll = false;

  const svgElement = (name, attributes) => {
    const made = document.createElementNS('http://www.w3.org/2000/svg', name);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    return made;
  };

  const cardElement = (card) => {
    const [x, y, width, height] = card.window;
    const picture = svgElement('svg', {viewBox: card.window.join(' '), role: 'img'});
    if (card.picture) picture.append(svgElement('image', {href: card.picture, x, y, width, height}));
    for (const role of ['objects', 'detections', 'detection', 'object']) {
      for (let at = 0; at < card[role].length; at += 8) {
        picture.append(svgElement('polygon', {class: role, points: card[role].slice(at, at + 8)}));
      }
    }
    const [figure, caption, title] = ['figure', 'figcaption', 'b'].map((name) => document.createElement(name));
    title.textContent = data.classes[card.classId];
    caption.append(title, `${card.detail}\n${card.place}`);
    figure.append(picture, caption);
    return figure;
  };

  const buttons = data.kinds.map((_, place) => {
    const button = document.createElement('button');
    button.type = 'button';
    button.onclick = () => { kind = place; showAll = false; show(); };
    return button;
  });

  const show = () => {
    const ofClass = data.cards.filter((card) => isChosen(classChoice, card.classId));
    const ofKind = (place) => ofClass.filter((card) => card.kind === place);
    buttons.forEach((button, place) => {
      button.textContent = data.kinds[place][0];
      button.disabled = !ofKind(place).length && place !== kind;
      button.setAttribute('aria-pressed', place === kind);
    });
    const cards = ofKind(kind);
    byId('gallery-caption').textContent = cards.length ? data.kinds[kind][1] : 'There is no such error to show.';
    byId('cards').replaceChildren(...cards.slice(0, showAll ? undefined : FIRST_CARDS).map(cardElement));
    byId('more').hidden = showAll || cards.length <= FIRST_CARDS;
    byId('more').textContent = `Show ${cards.length - FIRST_CARDS} more`;
  };

  byId('kinds').append(...buttons);
  offerClasses(classChoice, data.cards.map((card) => card.classId));
  classChoice.onchange = () => { showAll = false; show(); };
  byId('more').onclick = () => { showAll = true; show(); };
  byId('gallery-boxes').onchange = (event) => byId('cards').classList.toggle('bare', !event.target.checked);
  show();
}
