const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);

// Offer all classes, and then each of these. A class that is still offered stays chosen.
function offerClasses(select, classIds) {
  const before = select.value;
  const ids = [...new Set(classIds)].sort((a, b) => a - b);
  select.replaceChildren(new Option('all', ''), ...ids.map((id) => new Option(data.classes[id], id)));
  select.value = ids.some((id) => String(id) === before) ? before : '';
}

const isChosen = (select, classId) => select.value === '' || Number(select.value) === classId;
